"""Graphs and what follows from them alone: orientation, d-separation, equivalence, metrics."""
