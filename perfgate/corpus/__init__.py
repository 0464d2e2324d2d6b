"""What users write (suites, profiles, configuration): bytes in, immutable values out. Pure."""
