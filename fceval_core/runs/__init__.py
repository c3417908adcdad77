"""Carrying a run out: its worker, its cost cap, and what can be done to it."""
