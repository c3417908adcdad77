"""The plain types: what is asked, what came back, what scoring made of it, and what a run is."""
