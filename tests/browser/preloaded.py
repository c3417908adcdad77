"""What every test's server would import."""

import gc
import importlib
import pkgutil

from fceval_core import ui
from fceval_core.ui import frame

for module in pkgutil.iter_modules(ui.__path__, f"{ui.__name__}."):
    importlib.import_module(module.name)
for name in ("streamlit.web.cli", "openai", "uvicorn"):
    importlib.import_module(name)
frame.import_libraries()
gc.freeze()
