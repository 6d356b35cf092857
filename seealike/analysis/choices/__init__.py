"""Reports on a choices table: agreement among people, and people against models."""
