"""HTML that the dashboard and the exported reports share. It needs no Streamlit and no script."""
