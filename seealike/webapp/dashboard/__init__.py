"""The experimenter's view of a running study."""
