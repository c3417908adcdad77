"""Choosing the model that judges whether two texts mean the same."""

from collections.abc import Sequence

import streamlit as st

from fceval_core.judging import choice
from fceval_core.model.spec import ModelSpec
from fceval_core.store.folder import Run
from fceval_core.ui.shell import access, text
from fceval_core.ui.widgets import connections, model_picker


def choose(earlier: Sequence[Run], under_test: Sequence[str], key: str) -> ModelSpec | None:
    """None until one is chosen. It starts with the judge of the first of `earlier` that has one.

    `under_test` names the models whose replies it will judge. One that is not allowed, or has no key, is an error.
    """
    judges = [judge for run in earlier if (judge := run.spec.scoring.judge) and not judge.base_url]
    names = list(dict.fromkeys([*(judge.name for judge in judges), *model_picker.known_models(earlier)]))
    chosen: str | None = st.selectbox(
        "Judge",
        names,
        index=0 if judges else None,
        placeholder="Choose, or type ENDPOINT:NAME",
        accept_new_options=True,
        help="The model that decides whether two texts mean the same. It is asked once about each pair.",
        key=key,
    )
    if not names:
        text.caption("No provider is connected yet. Connect one on the New run page.")
    name = (chosen or "").strip()
    if not name:
        return None
    access.check_model(name)
    if name in under_test:
        text.verbatim_notice(
            "warning", f"{name} would judge its own replies, and may go easy on them. Choose another model if you can."
        )
    judge = next((judge for judge in judges if judge.name == name), ModelSpec(name=name))
    return choice.prepared(judge, connections.typed_keys())
