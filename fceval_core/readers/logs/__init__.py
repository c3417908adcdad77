"""Logs of real requests and their responses."""
