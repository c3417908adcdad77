"""What every test's server would import."""

import importlib

from fceval_core.ui.shell import startup

for name in ("streamlit.web.cli", "openai", "uvicorn"):
    importlib.import_module(name)
startup.prepare()
