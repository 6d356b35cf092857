"""A participant's run, from joining to the end."""
