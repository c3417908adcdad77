"""A run's results, for use outside fceval."""
