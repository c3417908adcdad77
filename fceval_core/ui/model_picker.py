"""New run: which models, and how they are called."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from fceval_core.errors import FcevalError
from fceval_core.providers import connect, endpoints
from fceval_core.providers.diagnosis import diagnose
from fceval_core.providers.local import catalog, server
from fceval_core.results import Mode
from fceval_core.runs.folder import Run
from fceval_core.spec import ModelSpec, ScoringOptions
from fceval_core.ui import connections, text
from fceval_core.ui.url import kept

_MODES = {"native": "Native tool calling", "prompt": "Prompt mode"}
_NOTICES = {"ready": "success", "weak": "warning", "broken": "error", "untested": "info"}


@dataclass(frozen=True, slots=True)
class Calling:
    models: list[ModelSpec]
    mode: Mode
    rollouts: int
    concurrency: int
    scoring: ScoringOptions


def choose_names(earlier: Sequence[Run], hints: bool = True) -> list[str]:
    lists = connections.model_lists()
    served = [model for listed in lists.values() if isinstance(listed, list) for model in listed]
    embedded = [f"{endpoints.LOCAL}:{model.name}" for model in catalog.BUILT_IN] * server.is_installed()
    used = [run.spec.model.name for run in earlier if run.origin == "live" and not run.spec.model.base_url]
    # With nothing connected, the embedded model is suggested; the suggestion goes once something is.
    if "models" not in st.session_state:
        st.session_state["models"] = st.session_state["suggested models"] = [] if lists else embedded[:1]
    elif lists and st.session_state.pop("suggested models", None) == st.session_state["models"]:
        st.session_state["models"] = []
    names: list[str] = st.multiselect(
        "Models to compare",
        list(dict.fromkeys([*used, *embedded, *served, *st.session_state["models"]])),
        accept_new_options=True,
        select_all=False,
        wrap=True,
        placeholder="Choose, or type ENDPOINT:NAME",
        **kept("models"),
    )
    for name, listed in lists.items():
        if isinstance(listed, FcevalError):
            text.notice("warning", f"{name}: {listed}")
        elif not listed:
            text.caption(f"{name} publishes no list of models; type one as {name}:NAME.")
    if hints and embedded and (not names or any(name in embedded for name in names)):
        text.caption("Models that start with local: run on this computer, and need no key.")
    elif not embedded and not lists:
        text.notice("info", f"For an embedded model that needs no key, {server.HOW_TO_INSTALL}.")
    return names


def choose_mode(compact: bool = False) -> Mode:
    modes: tuple[Mode, ...] = ("native", "prompt")
    mode: Mode = st.selectbox(
        "How tools are offered",
        modes,
        format_func=_MODES.__getitem__,
        help="Prompt mode describes the tools in text, for models that are served without tool calling.",
        width=200 if compact else "stretch",
        **kept("mode"),
    )
    return mode


def pick_models(earlier: Sequence[Run]) -> Calling:
    names = choose_names(earlier)
    with st.container(horizontal=True):
        if st.button("Connect a provider", icon=":material/add_link:"):
            connections.connect_dialog()
        testing = st.button("Test connection", icon=":material/network_check:", disabled=not names)
    outcomes = st.container()
    with st.expander("Advanced"):
        mode = choose_mode()
        left, right = st.columns(2)
        temperature = left.number_input(
            "Temperature", 0.0, 2.0, None, 0.1, placeholder="Default", **kept("temperature")
        )
        max_tokens = right.number_input(
            "Token limit for a reply", 1, None, None, 256, placeholder="Default", **kept("token limit")
        )
        rollouts = left.number_input("Rollouts", 1, 100, 1, help="Attempts at each case.", **kept("rollouts"))
        concurrency = right.number_input("Requests at once", 1, 1000, 8, **kept("concurrency"))
        exact = st.checkbox(
            "Exact strings", help="Letter case and spacing count in the strict verdict.", **kept("exact")
        )
    models = [ModelSpec(name, mode, temperature=temperature, max_tokens=max_tokens) for name in names]
    if testing:
        with outcomes:
            for model in models:
                with st.spinner("Testing…", show_time=True):
                    diagnosis = asyncio.run(diagnose(model, connections.typed_keys()))
                text.notice(_NOTICES[diagnosis.outcome], f"{model.name}: {diagnosis.message}")  # type: ignore[arg-type]
    return Calling(models, mode, rollouts, concurrency, ScoringOptions(exact))


def download_notice(name: str) -> str | None:
    if not connect.is_local(name):
        return None
    model = catalog.find(endpoints.split(name)[1])
    if model.path.exists():
        return None
    size = catalog.download_size(model)
    return f"{name} first downloads {catalog.size_in_words(size)} from Hugging Face, once only."
