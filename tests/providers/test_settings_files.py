"""endpoints.json and prices.toml, which users may edit by hand."""

import json

import pytest

from fceval_core import FcevalError, storage
from fceval_core.model.transcript import Usage
from fceval_core.providers import endpoints, prices

URL = "http://localhost:8000/v1"


def write(name, content):
    storage.replace_text(storage.home() / name, content)


def test_a_saved_endpoint_keeps_the_layout_of_format_1():
    endpoints.save("team", URL, kind="vllm")
    entry = {"kind": "vllm", "base_url": URL, "api": "chat", "key_variable": "FCEVAL_TEAM_API_KEY"}
    assert json.loads((storage.home() / "endpoints.json").read_text()) == {"format": 1, "endpoints": {"team": entry}}


def test_what_an_entry_leaves_out_comes_from_its_preset_and_the_rest_survives_a_save():
    write("endpoints.json", json.dumps({"endpoints": {"team": {"kind": "vllm", "needs_key": True}}}))
    endpoints.save("other", URL)
    team = endpoints.find("team")
    assert team.key_variable == "VLLM_API_KEY"
    assert team.needs_key


@pytest.mark.parametrize(
    "entries",
    [
        [],
        {"team": URL},
        {"team": {"base_url": URL}},
        {"team": {"kind": "no-such-preset"}},
        {"team": {"kind": "vllm", "base_url": 8000}},
        {"team": {"kind": "vllm", "url": URL}},
    ],
)
def test_a_damaged_entry_is_named_and_not_overwritten(entries):
    content = json.dumps({"format": 1, "endpoints": entries})
    write("endpoints.json", content)
    with pytest.raises(FcevalError, match=r"endpoints\.json is damaged"):
        endpoints.save("other", URL)
    assert (storage.home() / "endpoints.json").read_text() == content


@pytest.mark.parametrize("price", ["{ input = 2, output = 0.5 }", '{ input = "2", output = 0.5, note = "list price" }'])
def test_an_own_price_is_in_dollars_per_million_tokens(price):
    write("prices.toml", f'"vllm:m" = {price}')
    assert prices.Listed(endpoints.find("vllm"), "m")(Usage(input=1_000_000, output=2_000_000)) == 3


@pytest.mark.parametrize("price", ["2", "{ input = 2 }", '{ input = "two", output = 1 }', "{ input = 2,"])
def test_a_price_that_cannot_be_read_shows_an_example(price):
    write("prices.toml", f'"vllm:m" = {price}')
    with pytest.raises(FcevalError, match="each line should look like"):
        prices.Listed(endpoints.find("vllm"), "m")
