"""Conditional-independence tests, one a file."""
