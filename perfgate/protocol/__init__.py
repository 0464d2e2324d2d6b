"""The adapter protocol: envelopes, digests and the checks on every reply. Pure."""
