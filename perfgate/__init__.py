"""perfgate: correct, and not slower."""
