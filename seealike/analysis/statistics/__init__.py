"""Pure functions on the two tables."""
