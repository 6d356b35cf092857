"""From pictures to features: one extraction engine, its cache, and users' own features."""
