"""Built-in adapters: separate programs that speak the public protocol."""
