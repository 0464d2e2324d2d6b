"""Vocabulary that every layer shares: records, problems, digests, units. Pure."""
