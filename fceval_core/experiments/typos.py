"""Typos and filler that leave alone every word that an argument could come from."""

import re
from collections.abc import Callable, Iterator

from fceval_core.jsontext import Json
from fceval_core.model.case import Case
from fceval_core.model.rules import NO_RULES, Rules
from fceval_core.model.truth import conditions_of, is_matcher
from fceval_core.readers.name_only import calls_of
from fceval_core.scoring import under_rules

_OPENINGS = ("hey so ", "ok um, ", "hi, quick one: ", "sorry to bug you, ", "right, so ")
_CLOSINGS = (" thx", " cheers!!", " ty", " (on my phone, sorry)", " thanks a lot")
_MEANINGFUL = re.compile(
    r"(?:zero|four|five|seven|eight|nine|three|eleven|twelve|thir|fif|six|twent|fort|hundred|thousand|million|billion"
    r"|dozen|half|quarter|twice|once|double|triple|first|second|tenth|last|next|this|previous|today|tomorrow|tonight"
    r"|yesterday|noon|midnight|morning|evening|afternoon|minute|hour|days|week|month|year|never|without|except|only"
    r"|none|dont|cant|from|until|before|after|more|less|most|least|true|false|percent|cent|kilo|gram|met|mile|pound"
    r"|mon|tues|wednes|thurs|fri|satur|sun|january|february|march|april|june|july|august|septem|octo|novem|decem)"
)
# A quoted stretch, or a word in small letters that stands alone.
_WORD = re.compile(r"""(?P<quoted>"[^"]*"|“[^”]*”|`[^`]*`|(?<!\w)'[^']*'(?!\w))|(?<!\S)[a-z]{4,}(?=[,.?!]?(?:\s|$))""")
_STEM = 4


def _texts(value: Json) -> Iterator[str]:
    if is_matcher(value):
        yield from _texts(conditions_of(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _misspelt(word: str, number: int) -> str:
    """The random `number` picks a letter inside the word, and what happens to it."""
    at = 1 + number // 3 % (len(word) - 2)
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    dropped = word[:at] + word[at + 1 :]
    doubled = word[: at + 1] + word[at:]
    misspelt = (swapped, dropped, doubled)[number % 3]
    # Dropping a letter from a short word too often leaves another word.
    return misspelt if len(word) > 5 and misspelt != word else doubled


def sloppy_request(case: Case, draw: Callable[[str], int], rules: Rules = NO_RULES) -> str:
    calls = [*calls_of(case), *calls_of(under_rules(case, rules))]
    values = " ".join(_texts([case.reply, *(call.values for call in calls)]))
    stems = {word[:_STEM] for word in re.findall(r"[a-z]+", values.lower())}

    def typed(found: re.Match[str]) -> str:
        word, chance = found[0], draw(f"word {found.start()}")
        if found["quoted"] or word[:_STEM] in stems or word[:3] in stems or _MEANINGFUL.match(word) or chance % 5 > 1:
            return word
        return _misspelt(word, chance // 5)

    # Filler on lines of its own where the request could end in a value that runs to the end.
    closing = _CLOSINGS[draw("closing") % len(_CLOSINGS)]
    closing = closing if case.request.rstrip().endswith(("?", ".", "!")) else f"\n\n{closing.strip()}"
    return _OPENINGS[draw("opening") % len(_OPENINGS)] + _WORD.sub(typed, case.request) + closing
