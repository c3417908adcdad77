"""Connecting a provider or a server from the browser."""

import asyncio

import streamlit as st

from fceval_core.errors import FcevalError
from fceval_core.providers import connect, endpoints, keys
from fceval_core.providers.endpoints import PRESETS
from fceval_core.ui.shell import access, frame, text

_LIST_SECONDS = 6


def typed_keys() -> dict[str, str]:
    """Keys from password fields. They live in this browser session's memory and nowhere else."""
    typed: dict[str, str] = st.session_state.setdefault("typed keys", {})
    return typed


def _listed() -> dict[str, list[str] | FcevalError]:
    listed: dict[str, list[str] | FcevalError] = st.session_state.setdefault("listed models", {})
    return listed


def _connected() -> list[str]:
    """Only endpoints that the user has set up are contacted."""

    def is_set_up(preset: endpoints.Endpoint) -> bool:
        return bool(keys.lookup(preset.key_variable, typed_keys()) or keys.lookup(preset.url_variable))

    return list(
        dict.fromkeys([*(name for name in PRESETS if is_set_up(PRESETS[name])), *endpoints.saved(), *_listed()])
    )


async def _ask(name: str, typed: keys.Typed) -> list[str] | FcevalError:
    try:
        return await connect.list_models(name, None, _LIST_SECONDS, typed)
    except FcevalError as error:
        return error


def model_lists() -> dict[str, list[str] | FcevalError]:
    """For each connected endpoint, its models or why it could not be asked."""

    async def ask_all(names: list[str]) -> list[list[str] | FcevalError]:
        return await asyncio.gather(*(_ask(name, typed_keys()) for name in names))

    if new := [name for name in _connected() if name not in _listed()]:
        with st.spinner("Asking for model lists…"):
            _listed().update(zip(new, asyncio.run(ask_all(new)), strict=True))
    return _listed()


@st.dialog("Connect a provider or server")
def connect_dialog() -> None:
    kind = st.selectbox("Provider", list(PRESETS), format_func=lambda name: PRESETS[name].title)
    with st.form(f"connect {kind}", border=False), frame.errors_explained():
        preset = endpoints.find(kind)
        key = st.text_input("API key" if preset.needs_key else "API key (if it needs one)", type="password")
        text.caption(f"Kept only while this tab is open. To keep it for good, put {preset.key_variable} in .env.")
        hosted = preset.needs_key and bool(preset.base_url)
        with st.expander("Advanced") if hosted else st.container():
            address = st.text_input("Base URL", preset.base_url, placeholder="http://localhost:8080/v1")
            name = st.text_input(
                "Name for this server", placeholder="my-server", help="Needed for an address of your own."
            )
            api = (
                None
                if kind == "anthropic"
                else st.selectbox("API", endpoints.OPENAI_APIS, index=endpoints.APIS.index(preset.api))
            )
        if st.form_submit_button("Connect", type="primary"):
            _connect(preset, key=key.strip(), address=address.strip(), name=name.strip().lower(), api=api or preset.api)
            st.rerun()


def _connect(preset: endpoints.Endpoint, *, key: str, address: str, name: str, api: str) -> None:
    # Another address is always saved under a name of its own, so a preset's key never goes to it.
    if name or address != preset.base_url or api != preset.api or not address:
        access.check_new_address()
        endpoints.checked_url(address)
        if not name:
            raise FcevalError("Give this server a name, such as my-server; its models are then written NAME:MODEL.")
        known = endpoints.saved().get(name)
        if known and known.base_url != endpoints.checked_url(address):
            raise FcevalError(f"'{name}' already stands for {known.base_url}; choose another name.")
        is_new = known is None
        preset = endpoints.save(
            name, address, kind=preset.name, api=api, key_variable=known.key_variable if known else ""
        )
    else:
        is_new = False
    typed = typed_keys() | ({preset.key_variable: key} if key else {})
    models = asyncio.run(_ask(preset.name, typed))
    if isinstance(models, FcevalError):
        if is_new:
            endpoints.remove(preset.name)
        raise models
    typed_keys().update(typed)
    _listed()[preset.name] = models
