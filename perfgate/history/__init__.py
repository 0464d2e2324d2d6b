"""Answers from stored reports: series, step changes, the dashboard and bisection."""
