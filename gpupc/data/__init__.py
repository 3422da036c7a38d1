"""Tables in, and simulation."""
