"""The parts that pages are made of. Nothing else in the package imports Streamlit."""
