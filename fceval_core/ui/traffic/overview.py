"""The Traffic page's filters, and how well formed the calls that pass them are."""

from collections.abc import Mapping

import streamlit as st
from markupsafe import Markup

from fceval_core.analysis import figures
from fceval_core.analysis import traffic as analysis
from fceval_core.analysis.summary import summarise
from fceval_core.analysis.traffic import ANY_PROBLEM, BREAKS_SCHEMA, OUTCOME_TITLES, PROBLEM_TITLES, Counts
from fceval_core.model.verdict import Cause, Fault
from fceval_core.reports.views import markup
from fceval_core.reports.views.markup import bar, muted, row, tag
from fceval_core.suites.traffic import FAILED, NO_CALL, UNCHECKED, Traffic
from fceval_core.ui.shell import frame, text, url
from fceval_core.ui.widgets.stored_runs import StoredRuns, choose_run

_PLACE = ("call", "page")
_ROWS_UNFOLDED = 10
WRAPPER = 'client = fceval_core.log_calls(OpenAI(), "traffic.jsonl")  # or Anthropic()'


def choose_filter() -> dict[str, str]:
    kept = {}
    with st.container(horizontal=True):
        for name in ("model", "tool", "day", "outcome"):
            options = list(OUTCOME_TITLES) if name == "outcome" else list(analysis.by(name, {}))
            if chosen := url.choice(name, options):
                kept[name] = chosen
            st.selectbox(
                name.capitalize(),
                options,
                None,
                OUTCOME_TITLES.__getitem__ if name == "outcome" else str,
                placeholder=f"Any {name}",
                label_visibility="collapsed",
                **url.bound(name, chosen, _PLACE),
            )
        search = url.get("search") or ""
        st.text_input(
            "Search", placeholder="Search", label_visibility="collapsed", **url.bound("search", search, _PLACE)
        )
    return kept | ({"search": search} if search else {})


def _link(count: int, kept: Mapping[str, str], **more: str) -> Markup | str:
    return frame.link(f"{count:,}", "traffic", **{**kept, **more}) if count else "0"


def headline(counts: Counts, kept: Mapping[str, str]) -> None:
    if counts.checked:
        problems = _link(counts.of(ANY_PROBLEM), kept, outcome=ANY_PROBLEM)
        verb = "is" if counts.of(ANY_PROBLEM) == 1 else "are"
        calls = figures.counted(counts.checked, "logged call")
        text.lead(
            tag("b", figures.percent(counts.valid_rate)), f" of {calls} are well formed; ", problems, f" {verb} not."
        )
    else:
        text.lead("No tool call here could be checked.")
    others = {
        NO_CALL: " brought no call",
        FAILED: " failed",
        UNCHECKED: " calls are unchecked, as no usable schema is logged",
    }
    parts = (
        part
        for name, words in others.items()
        if counts.of(name)
        for part in ("; ", _link(counts.of(name), kept, outcome=name), words)
    )
    text.caption(
        figures.counted(counts.requests, "request"),
        *parts,
        ". A log has no ground truth, so a well-formed call may still be wrong.",
    )


def mixes(counts: Counts, kept: Mapping[str, str], stored_runs: StoredRuns) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Problems in traffic", anchor=False)
        shares = ((name, title, counts.of(name) / max(1, counts.checked)) for name, title in PROBLEM_TITLES.items())
        rows = (
            row(title, bar(share, figures.percent(share)), _link(counts.of(name), kept, outcome=str(name)))
            for name, title, share in shares
        )
        text.draw(markup.table(["", "Share of calls", "Calls"], rows, "fc-ranking fc-mix"))
    with right:
        runs = [run for run in stored_runs.with_results() if run.suite_title != Traffic.title]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("On a benchmark", anchor=False, width="content")
            run = choose_run(stored_runs, runs) if runs else None
        if run is None:
            text.caption("Run a model on a suite, and its failures will show here for comparison.")
            return
        summary, link = summarise(run), frame.to_review(runs=run.id)
        commonest = sorted(summary.faults.items(), key=lambda item: -item[1])
        rates = ((name, count, count / summary.total.scored) for name, count in commonest[: len(PROBLEM_TITLES)])
        rows = (
            row(figures.FAULT_TITLES[name], bar(rate, figures.percent(rate)), link(f"{count:,}", {"fault": name}))
            for name, count, rate in rates
        )
        text.draw(markup.table(["", "Share of attempts", "Attempts"], rows, "fc-ranking fc-mix"))
        text.caption("It knows the right answer, so it also sees wrong tools and values that are well formed.")


def breakdown(kept: Mapping[str, str]) -> None:
    columns = ["tool", "model", "day"]
    column = url.choice("by", columns) or columns[0]
    st.segmented_control(
        "By",
        columns,
        format_func="By {}".format,
        required=True,
        label_visibility="collapsed",
        **url.bound("by", column),
    )
    groups = list(analysis.by(column, kept).items())
    rows = [
        row(
            name or muted("no name"),
            _link(counts.calls, {**kept, column: name, "by": column}),
            bar(counts.valid_rate or 0, figures.percent(counts.valid_rate)),
            *(
                _link(counts.of(outcome), {**kept, column: name, "by": column}, outcome=str(outcome))
                for outcome in (Cause.INVENTED_TOOL, Fault.PARSE_ERROR, BREAKS_SCHEMA)
            ),
        )
        for name, counts in (reversed(groups) if column == "day" else groups)
    ]
    head = [column.capitalize(), "Calls", "Well formed", "Unknown tool", "Unreadable", "Break the schema"]
    rest = rows[_ROWS_UNFOLDED:]
    more = (
        markup.folded(muted(f"{len(rest):,} more"), markup.table(head, rest, "fc-ranking fc-traffic")) if rest else ""
    )
    text.draw(markup.table(head, rows[:_ROWS_UNFOLDED], "fc-ranking fc-traffic") + more)
