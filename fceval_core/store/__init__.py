"""A run's folder: its cases, its journal and its database."""
