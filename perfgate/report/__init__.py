"""The report: its receipt, replay, comparison and renderers. Pure."""
