"""Questions about stored runs, answered with SQL."""
