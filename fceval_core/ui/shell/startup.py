"""What the dashboard's process does once, before its first visitor."""

import importlib
import pkgutil
from functools import cache

import plotly.graph_objects as go

from fceval_core import tuning, ui
from fceval_core.reports import templating
from fceval_core.ui.widgets import charts


@cache
def prepare() -> None:
    """No page then waits for a library, nor finds one that another page has half imported."""
    own = (module.name for module in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}."))
    for name in ("duckdb", "pandas", "scipy.special", *own):
        importlib.import_module(name)
    charts.styled(go.Figure([go.Bar(), go.Scatter()]), 100).to_json()  # Plotly loads its parts as they are used
    templating.compile_all()
    tuning.freeze_loaded_objects()
