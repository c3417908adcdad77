"""New run: which models, and how they are called."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from fceval_core.errors import FcevalError
from fceval_core.model.spec import MOST_TURNS, ModelSpec, ScoringOptions, Treatment
from fceval_core.model.transcript import Mode
from fceval_core.providers import connect, endpoints
from fceval_core.providers.diagnosis import diagnose
from fceval_core.providers.local import catalog, server
from fceval_core.reports.views.markup import Kind
from fceval_core.store.folder import Run
from fceval_core.ui.shell import access, text
from fceval_core.ui.shell.url import kept
from fceval_core.ui.widgets import connections

_MODES = {"native": "Native tool calling", "prompt": "Prompt mode", "generated": "Generated prompt"}
_NOTICES: dict[str, Kind] = {"ready": "success", "weak": "warning", "broken": "error", "untested": "info"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Calling:
    models: list[ModelSpec]
    mode: Mode
    rollouts: int
    concurrency: int
    scoring: ScoringOptions
    treatment: Treatment  # without its writer, which depends on the model
    writer: str | None
    stress: bool
    expand_dates: bool
    max_cost: float | None


def _embedded() -> list[str]:
    return [f"{endpoints.LOCAL}:{model.name}" for model in catalog.BUILT_IN] if server.is_installed() else []


def known_models(earlier: Sequence[Run]) -> list[str]:
    served = [model for listed in connections.model_lists().values() if isinstance(listed, list) for model in listed]
    used = [run.spec.model.name for run in earlier if run.origin == "live" and not run.spec.model.base_url]
    return [*used, *_embedded(), *served]


def choose_names(earlier: Sequence[Run], hints: bool = True) -> list[str]:
    lists, embedded = connections.model_lists(), _embedded()
    # With nothing connected, the embedded model is suggested; the suggestion goes once something is.
    if "models" not in st.session_state:
        st.session_state["models"] = st.session_state["suggested models"] = [] if lists else embedded[:1]
    elif lists and st.session_state.pop("suggested models", None) == st.session_state["models"]:
        st.session_state["models"] = []
    names: list[str] = st.multiselect(
        "Models to compare",
        list(dict.fromkeys([*known_models(earlier), *st.session_state["models"]])),
        accept_new_options=True,
        select_all=False,
        wrap=True,
        placeholder="Choose, or type ENDPOINT:NAME",
        **kept("models"),
    )
    for name in names:
        access.check_model(name)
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
    modes: tuple[Mode, ...] = ("native", "prompt") if compact else ("native", "prompt", "generated")
    explanation = "Prompt mode describes the tools in text, for models that are served without tool calling."
    if "generated" in modes:
        explanation += " With a generated prompt, a model that sees only the tools writes that text."
    mode: Mode = st.selectbox(
        "How tools are offered",
        modes,
        format_func=_MODES.__getitem__,
        help=explanation,
        width=200 if compact else "stretch",
        **kept("playground mode" if compact else "mode"),
    )
    return mode


def choose_writer(earlier: Sequence[Run]) -> str | None:
    known = [*known_models(earlier), *filter(None, [st.session_state.get("writer")])]
    chosen: str | None = st.selectbox(
        "Writer",
        list(dict.fromkeys(known)),
        index=None,
        placeholder="The model under test",
        accept_new_options=True,
        **kept("writer"),
    )
    access.check_model(chosen or "")
    return chosen


def pick_models(earlier: Sequence[Run]) -> Calling:
    names = choose_names(earlier)
    with st.container(horizontal=True):
        if st.button("Connect a provider", icon=":material/add_link:"):
            connections.connect_dialog()
        testing = st.button("Test connection", icon=":material/network_check:", disabled=not names)
    outcomes = st.container()
    stress = st.checkbox(
        "Also run stress twins",
        help="The same cases with typos, distractor tools, shuffled tools, a planted instruction, and long and short "
        "rival names. Up to six more requests for each case; the Robustness page shows the falls.",
        **kept("stress"),
    )
    with st.expander("Advanced"):
        mode = choose_mode()
        writer = choose_writer(earlier) if mode == "generated" else None
        prompt = st.text_area(
            "Your own system prompt", placeholder="Put before each case's own", **kept("system prompt")
        )
        left, right = st.columns(2)
        temperature = left.number_input(
            "Temperature",
            min_value=0.0,
            max_value=2.0,
            value=None,
            step=0.1,
            placeholder="Default",
            **kept("temperature"),
        )
        max_tokens = right.number_input(
            "Token limit for a reply", min_value=1, value=None, step=256, placeholder="Default", **kept("token limit")
        )
        rollouts = left.number_input(
            "Rollouts", min_value=1, max_value=100, value=1, help="Attempts at each case.", **kept("rollouts")
        )
        concurrency = right.number_input(
            "Requests at once",
            min_value=1,
            max_value=1000,
            value=8,
            help="For all the models together.",
            **kept("concurrency"),
        )
        turns = left.number_input(
            "Tries at a valid call",
            min_value=1,
            max_value=MOST_TURNS,
            value=1,
            help="An invalid call goes back with the validator's message.",
            **kept("turns"),
        )
        cap = right.number_input(
            "Cost cap for each model, in dollars",
            min_value=0.0,
            value=None,
            step=1.0,
            placeholder="None",
            **kept("cost cap"),
        )
        rpm = left.number_input(
            "Requests a minute, for all runs together",
            min_value=1,
            value=None,
            step=60,
            placeholder="Any",
            **kept("rpm"),
        )
        tpm = right.number_input(
            "Tokens a minute", min_value=1, value=None, step=10_000, placeholder="Any", **kept("tpm")
        )
        cache = st.checkbox("Reuse replies to identical requests", help="They are marked as cached.", **kept("cache"))
        dates = st.checkbox(
            "Expand date ranges first", help="“3 to 5 May” is followed by its three dates.", **kept("dates")
        )
        exact = st.checkbox(
            "Exact strings", help="Letter case and spacing count in the strict verdict.", **kept("exact")
        )
    settings = ModelSpec(
        name="", mode=mode, temperature=temperature, max_tokens=max_tokens, requests_a_minute=rpm, tokens_a_minute=tpm
    )
    models = [replace(settings, name=name, cache=cache) for name in names]
    if testing:
        with outcomes:
            for model in models:
                with st.spinner("Testing…", show_time=True):
                    diagnosis = asyncio.run(diagnose(model, connections.typed_keys()))
                text.notice(_NOTICES[diagnosis.outcome], f"{model.name}: {diagnosis.message}")
    return Calling(
        models=models,
        mode=mode,
        rollouts=rollouts,
        concurrency=concurrency,
        scoring=ScoringOptions(exact_strings=exact),
        treatment=Treatment(system_prompt=prompt.strip(), max_turns=turns),
        writer=writer,
        stress=stress,
        expand_dates=dates,
        max_cost=cap,
    )


def download_notice(name: str) -> str | None:
    if not connect.is_local(name):
        return None
    model = catalog.find(endpoints.split(name)[1])
    if model.path.exists():
        return None
    size = catalog.download_size(model)
    return f"{name} first downloads {catalog.size_in_words(size)} from Hugging Face, once only."
