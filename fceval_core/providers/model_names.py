"""Whether two names are of different models. Servers spell one model in many ways, so any doubt means no."""

import re
from dataclasses import dataclass
from functools import lru_cache

_DECORATIONS = (
    r"\.gguf$|-\d{5}-of-\d{5}",  # files
    r"\d{4}-\d\d-\d\d|(?<=[-_@:])(?:\d{3,8}|\d\d-\d\d(?:\d\d)?)(?![a-z\d])",  # dates and revisions
    r"(?<![a-z\d])(?:i?q\d\w*|(?:mx|nv)?b?fp?\d+|int\d|\d+-?bit|w\d+a\d+|a\d+b|\d+[ek])(?![a-z\d])",  # builds
    r"-v\d+:\d+$",  # Bedrock's revisions
)
_DECORATION = re.compile("|".join(_DECORATIONS))
_SIZE = re.compile(r"(?<![a-z\d])(?:\d+x|e)?\d+(?:\.\d+)?[bm](?![a-z\d])")
_EMPTY_WORDS = {"latest", "instruct", "it", "chat", "preview", "gguf", "mlx", "v"}
# Each sets a model apart from its siblings, as in gpt-4o-mini. So does the o of gpt-4o.
_TIERS = {"o", "oss", "mini", "nano", "lite", "flash", "pro", "small", "medium", "large", "haiku", "sonnet", "opus"}
_TIERS |= {"coder", "codex"}
_ROUTER = re.compile(r"\b(?:auto|router|routers|openrouter/\w+$)\b|@preset/")


@dataclass(frozen=True, slots=True, kw_only=True)
class _Parts:
    words: set[str]
    version: list[str]
    sizes: list[str]


def _parts(name: str) -> _Parts:
    plain = _DECORATION.sub(" ", re.split(r"[/\\]", name.lower().rstrip("/"))[-1])
    rest = _SIZE.sub(" ", plain)
    return _Parts(
        words=set(re.findall(r"[a-z]+", rest)) - _EMPTY_WORDS,
        version=[digit for digit in re.findall(r"\d", rest) if digit != "0"],  # 3.5, 3-5 and 35; 4 and 4.0
        sizes=_SIZE.findall(plain),
    )


@lru_cache(maxsize=256)
def plainly_differ(asked: str, answered: str) -> bool:
    first, second = _parts(asked), _parts(answered)
    if not (first.words and second.words):
        return False
    return (
        first.words.isdisjoint(second.words)
        or first.words & _TIERS != second.words & _TIERS
        or bool(first.version and second.version and first.version != second.version)
        or bool(first.sizes and second.sizes and first.sizes != second.sizes)
    )


def bare_name(model: str) -> str:
    """Without its endpoint and its owner: "openrouter:Meta/Llama" gives "llama"."""
    return re.sub(r"^[\w-]+:", "", model.lower()).rpartition("/")[2]


def undated_name(model: str) -> str:
    """A dated snapshot, such as NAME-2026-08-06, is the model NAME."""
    return re.sub(r"-\d{4}-?\d\d-?\d\d$", "", bare_name(model))


def is_router(name: str) -> bool:
    """Whether the name asks the service to choose a model."""
    return bool(_ROUTER.search(name.lower()))
