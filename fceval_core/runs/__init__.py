"""A run is one model on one selection of cases, kept in a folder of its own."""
