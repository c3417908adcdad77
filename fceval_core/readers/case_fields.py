"""The fields `reply` and `critical`. Teams' sheets have columns of those names that hold other things."""

import re
from difflib import get_close_matches

from fceval_core.jsontext import Json
from fceval_core.model.truth import CONDITIONS, EXPECT, ONE_OF
from fceval_core.readers import literals
from fceval_core.scoring import matcher_syntax

_YES = ("true", "yes", "y", "x", "1")
_MATCHER_AS_JSON = re.compile(r"""\s*\{\s*["'“‘]?\$""")


def reply_matcher(written: Json) -> Json:
    """None if the field holds something else, such as a reply that was observed."""
    if isinstance(written, str) and _MATCHER_AS_JSON.match(written):
        written = literals.decoded(written, "'reply'")
    if not isinstance(written, dict) or not any(map(_resembles_matcher_key, written)):
        return None
    matcher_syntax.check_reply(written)
    return written


def _resembles_matcher_key(key: str) -> bool:
    return bool(get_close_matches(key.lstrip("$"), (EXPECT[1:], ONE_OF[1:], *CONDITIONS), cutoff=0.85))


def is_critical(written: Json) -> bool:
    return str(written).strip().lower() in _YES
