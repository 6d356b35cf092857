"""A study: its file, its texts and rules, and its tie to a database."""
