"""Whether a truth's matchers and alternatives are well written. What is wrong with one is a ValueError."""

from difflib import get_close_matches

import regex

from fceval_core.jsontext import Json, JsonObject, show
from fceval_core.model.truth import ANY, CONDITIONS, EXPECT, ONE_OF, OPTIONAL, conditions_of, is_matcher, listed
from fceval_core.scoring import ranges

_LONGEST_PATTERN = 2000  # characters
_MOST_REPEATS = 100_000  # compiling a pattern takes memory in proportion to the product of its counted repeats
_COUNTED_REPEAT = regex.compile(r"\{(\d+)(?:,\d*)?\}")


def check_arguments(arguments: JsonObject) -> None:
    """The arguments of an expected call."""
    if not is_matcher(arguments):
        check_truth(list(arguments.values()))
        return
    check_truth(arguments)
    if unfit := conditions_of(arguments).keys() - {"check", "means"}:
        raise ValueError(f"'{min(unfit)}' cannot stand for all of a call's arguments; put it on one argument")


def check_reply(truth: Json) -> None:
    """What a case asks of the text of the last reply."""
    if not is_matcher(truth):
        raise ValueError(f"""'reply' is written like {{"{EXPECT}": {{"contains": "?"}}}}, not {show(truth, 40)}""")
    check_truth(truth)
    if "unordered" in conditions_of(truth):
        raise ValueError("'unordered' is for lists, and a reply is text; use 'contains' with a list of words")


def check_truth(truth: Json) -> None:
    """One value of a truth, at every depth."""
    if is_matcher(truth):
        if stray := truth.keys() - {EXPECT, OPTIONAL}:
            raise ValueError(f"only '{OPTIONAL}' may stand beside '{EXPECT}'; remove '{min(stray)}', or move it inside")
        if not isinstance(truth.get(OPTIONAL, False), bool):
            raise ValueError(f"'{OPTIONAL}' should be true or false, not {show(truth[OPTIONAL], 40)}")
        check_expectation(truth[EXPECT])
        return
    if isinstance(truth, dict) and (ONE_OF in truth or OPTIONAL in truth):
        _check_alternatives(truth)
    if isinstance(truth, dict | list):
        for item in truth.values() if isinstance(truth, dict) else truth:
            check_truth(item)


def _check_alternatives(truth: JsonObject) -> None:
    options = truth.get(ONE_OF)
    well_formed = isinstance(options, list) and truth.keys() <= {ONE_OF, OPTIONAL}
    if not well_formed or not isinstance(truth.get(OPTIONAL, False), bool) or not (options or truth.get(OPTIONAL)):
        example = f'{{"{ONE_OF}": ["a", "b"], "{OPTIONAL}": true}}'
        raise ValueError(f"alternatives are written {example}, not {show(truth, 60)}")


def check_expectation(expected: Json) -> None:
    """What `$expect` holds."""
    if expected == ANY:
        return
    if isinstance(expected, str) and expected in CONDITIONS:
        raise ValueError(f"""the matcher '{expected}' needs a value, as in {{"{expected}": ...}}""")
    if isinstance(expected, str):
        raise _unknown(expected)
    if not isinstance(expected, dict) or not expected:
        raise ValueError(f"""a matcher is "any" or something like {{"contains": "refund"}}, not {show(expected, 40)}""")
    for name, asked in expected.items():
        if name not in CONDITIONS:
            raise _unknown(name)
        _check_condition(name, asked)


def _unknown(name: str) -> ValueError:
    if name == ANY:
        return ValueError(f"""the matcher 'any' stands alone, as in {{"{EXPECT}": "any"}}""")
    known = (ANY, *CONDITIONS)
    nearest = get_close_matches(name, known, n=1)
    hint = f" (did you mean '{nearest[0]}'?)" if nearest else ""
    return ValueError(f"there is no matcher {show(name, 40)}{hint}; choose from {', '.join(known)}")


def _check_condition(name: str, asked: Json) -> None:
    if name in ("contains", "excludes"):
        if asked is None or not listed(asked) or any(_is_blank(item) for item in listed(asked)):
            raise ValueError(
                f"'{name}' has nothing to look for in {show(asked, 40)}; give it a word, or a list of them"
            )
        check_truth(asked)
    elif name == "unordered":
        if not isinstance(asked, list):
            raise ValueError(f"'unordered' takes a list, not {show(asked, 40)}")
        check_truth(asked)
    elif name == "between":
        if problem := ranges.problem(asked):
            raise ValueError(problem)
    elif not isinstance(asked, str) or not (asked if name == "regex" else asked.strip()):
        raise ValueError(f"'{name}' takes some text in quotes, not {show(asked, 40)}")
    elif name == "regex":
        _check_pattern(asked)
    elif name == "check" and not asked.isidentifier():
        raise ValueError(f"'check' takes only a function's name, not {show(asked, 40)}; give its file with --checks")


def _is_blank(item: Json) -> bool:
    return isinstance(item, str) and not item.strip()


def _check_pattern(pattern: str) -> None:
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(f"a regex can be {_LONGEST_PATTERN:,} characters long at most; shorten it")
    most = 1
    for repeat in _COUNTED_REPEAT.finditer(pattern):
        count = max(1, int(repeat[1]))
        # Only the repeat of a group can multiply others.
        nested_repeats = most * count if pattern[: repeat.start()].endswith(")") else count
        most = max(most, nested_repeats)
    if most > _MOST_REPEATS:
        raise ValueError(f"the regex {show(pattern, 60)} repeats too often; use + or * in place of the large counts")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(
            f"the regex {show(pattern, 60)} cannot be read ({error}); put a backslash before a sign that is meant as is"
        ) from None
