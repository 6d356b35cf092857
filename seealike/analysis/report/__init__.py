"""Self-contained reports and their figures."""
