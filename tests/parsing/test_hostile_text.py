"""Long and hostile replies. Where reading was quadratic, these sizes would take hours rather than moments."""

import random

import pytest

from fceval_core.parsing import brackets
from tests.parsing.support import WRITERS, read

BOOKED = ("book_ferry", {"ticket": "00417", "seats": 2})
AS_PYTHON = "[book_ferry(ticket='00417', seats=2)]"
AS_JSON = '{"name": "book_ferry", "arguments": {"ticket": "00417", "seats": 2}}'
CALLS = [AS_PYTHON, AS_JSON, *(write(*BOOKED) for write in WRITERS)]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_after_long_prose_is_read(call):
    prose = "We know f(x) and g(y), the set {a, b} and the list [1]. " * 2000
    assert read(f"{prose}\n{call}") == [BOOKED]


@pytest.mark.parametrize("call", CALLS)
def test_an_unclosed_call_before_a_long_run_of_white_space(call):
    unclosed = call[: call.rindex("2") + 1] if call != AS_PYTHON else call[:-1]
    assert [arguments for _, arguments in read(unclosed + "\n" * 500_000)] == [None]


@pytest.mark.parametrize("opener", ['<tool_call>{"name": "search", "a": [', "<tool_call>search(query=("])
def test_thousands_of_unclosed_calls_do_not_each_search_the_rest(opener, monkeypatch):
    searched = []
    closing = brackets.closing

    def counted(text, start, limit):
        end = closing(text, start, limit)
        searched.append((end or limit) - start)
        return end

    monkeypatch.setattr(brackets, "closing", counted)
    text = opener * 5000 + f"<tool_call>{AS_JSON}"
    assert read(text) == [("search", None)] * 5000 + [BOOKED]
    assert sum(searched) < 15 * len(text)


@pytest.mark.parametrize("write", WRITERS)
def test_thousands_of_cut_off_calls(write):
    whole = write(*BOOKED)
    calls = read(whole[: whole.index("00417")] * 2000)
    assert {arguments for _, arguments in calls} == {None}


@pytest.mark.parametrize("call", [call for call in CALLS if "minimax[" not in call])
def test_deep_nesting_is_no_value(call):
    before, _, after = call.rpartition("2")
    ((_, arguments),) = read(before + "[" * 50_000 + "]" * 50_000 + after)
    assert arguments is None or isinstance(arguments["seats"], str)


def test_deeply_nested_elements_are_unreadable():
    token = "]<]minimax[>["
    assert read(f'{token}<invoke name="search">' + f"{token}<a>" * 5000 + f"{token}</a>" * 5000) == [("search", None)]


def test_any_mixture_of_formats_is_read_without_an_error():
    rng = random.Random(5)

    def piece():
        call = rng.choice(CALLS)
        start = rng.choice([0, rng.randrange(len(call))])
        return call[start : start + rng.randrange(len(call) + 20)]

    texts = ["".join(piece() for _ in range(rng.randint(1, 5))) for _ in range(3000)]
    assert {type(arguments) for text in texts for _, arguments in read(text)} == {dict, type(None)}
