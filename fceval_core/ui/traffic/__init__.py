"""The parts of the Traffic page."""
