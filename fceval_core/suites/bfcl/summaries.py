"""The leaderboard's own summaries, under the names of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl

from fceval_core.model.tally import Tally
from fceval_core.suites.bfcl.catalog import GROUPS, SCORED_SIZES
from fceval_core.suites.official import Headline

_AGENTIC = "at most 60%: its agentic 40% was not run"
_CALL_KINDS = ("multiple", "parallel", "parallel_multiple")
_SYNTAXES = {
    "python": "Python",
    "json": "JSON",
    "xml": "XML",
    "verbose_xml": "verbose XML",
    "concise_xml": "concise XML",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Term:
    rate: float  # as the harness counts: 0 for a category that was not run
    cases: int
    categories: tuple[str, ...]


def _weighted(terms: Sequence[_Term], weights: Sequence[float], total: float | None = None) -> _Term:
    rate = sum(term.rate * weight for term, weight in zip(terms, weights, strict=True)) / (total or sum(weights))
    return _Term(
        rate=rate,
        cases=sum(term.cases for term in terms),
        categories=tuple(name for term in terms for name in term.categories),
    )


def _mean(*terms: _Term) -> _Term:
    return _weighted(terms, [1] * len(terms))


def _by_count(*terms: _Term) -> _Term:
    return _weighted(terms, [term.cases for term in terms])


def _missing_part(name: str, tally: Tally | None) -> str | None:
    """In words, what a run lacks of a category; None if it has all of it."""
    if tally is None:
        return name
    if tally.cases < SCORED_SIZES[name]:
        return f"{SCORED_SIZES[name] - tally.cases:,} cases of {name}"
    return f"{tally.errored:,} errored of {name}" if tally.errored else None


def official_summaries(tallies: Mapping[str, Tally]) -> dict[str, dict[str, Headline]]:
    terms = {
        name: _Term(rate=tallies[name].rate or 0, cases=tallies[name].cases, categories=(name,))
        if name in tallies
        else _Term(rate=0, cases=size, categories=(name,))
        for name, size in SCORED_SIZES.items()
    }

    def headline(term: _Term, caveat: str = "") -> Headline:
        missing = tuple(filter(None, (_missing_part(name, tallies.get(name)) for name in term.categories)))
        partial = term.rate if any(name in tallies and tallies[name].scored for name in term.categories) else None
        return Headline(
            rate=None if missing else term.rate,
            partial_rate=partial,
            missing=missing,
            caveat=caveat,
            categories=term.categories,
        )

    simple = _mean(terms["simple_python"], terms["simple_java"], terms["simple_javascript"])
    calls = [simple, *(terms[kind] for kind in _CALL_KINDS)]
    non_live, live = _mean(*calls), _by_count(*(terms[f"live_{kind}"] for kind in ("simple", *_CALL_KINDS)))
    multi_turn = _mean(*(terms[name] for name in GROUPS["multi_turn"]))
    hallucination = _mean(terms["irrelevance"], terms["live_irrelevance"])
    old_non_live, old_live = _mean(*calls, terms["irrelevance"]), _by_count(*(terms[name] for name in GROUPS["live"]))
    return {
        "v4": {
            "Overall Acc": headline(
                _weighted([non_live, live, hallucination, multi_turn], [10, 10, 10, 30], 100), _AGENTIC
            ),
            "Non-Live AST Acc": headline(non_live),
            "Non-Live Simple AST": headline(simple),
            "Live Acc": headline(live),
            "Multi Turn Acc": headline(multi_turn),
            "Relevance Detection": headline(terms["live_relevance"]),
            "Irrelevance Detection": headline(hallucination),
        },
        "v3": {
            "Overall Acc": headline(_mean(old_non_live, old_live, multi_turn)),
            "Non-Live Acc": headline(old_non_live),
            "Live Acc": headline(old_live),
        },
    }


def format_title(prompt_format: str) -> str:
    parts = dict(parse_qsl(prompt_format))
    calls = f"calls in {_SYNTAXES[parts['ret_fmt']]}"
    if parts["tool_call_tag"] == "True":
        calls += " inside tags"
    words = [calls, f"tools in {_SYNTAXES[parts['func_doc_fmt']]}"]
    if parts["prompt_fmt"] == "markdown":
        words.append("Markdown prompt")
    if parts["style"] != "classic":
        words.append("reworded prompt")
    return ", ".join(words)
