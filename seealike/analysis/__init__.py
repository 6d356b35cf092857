"""Statistics, protocols and reports. They read the two tables and nothing else."""
