"""Every decision: the correctness oracle, bounds and the sequential rule. Pure."""
