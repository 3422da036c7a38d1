"""Learners that find a graph by testing conditional independence."""
