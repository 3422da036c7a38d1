"""Causal discovery: from a table of observations to a causal graph."""

__version__ = "0.1.0"
