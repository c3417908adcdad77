"""The cases that a comparison cannot see, because only one of its two runs has them."""

from dataclasses import dataclass

from fceval_core.model.spec import Selection
from fceval_core.query import tables
from fceval_core.store.folder import Run

# Suites' own arguments that take only so many cases, and those that keep only some kinds.
_SIZE_ARGUMENTS = ("num_examples", "num_eval_examples")
_FILTER_ARGUMENTS = ("filter_complexity", "test_categories", "domain", "model", "tool", "day", "outcome")
# A case that was excluded in Review counts nowhere, so it needs no partner.
_COUNTS = """
SELECT own.run, count(*) AS cases, count(*) FILTER (partner.case_key IS NULL) AS alone,
    count(*) FILTER (partner.case_key IS NULL AND namesake.case_id IS NOT NULL) AS changed
FROM (SELECT DISTINCT run, case_key, case_id FROM attempts) AS own
LEFT JOIN cases AS partner ON partner.run != own.run AND partner.case_key = own.case_key
LEFT JOIN (SELECT DISTINCT run, case_id FROM cases) AS namesake
    ON namesake.run != own.run AND namesake.case_id = own.case_id
GROUP BY own.run
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Unpaired:
    baseline: int  # its cases that found no partner
    candidate: int
    missed: int  # those of the baseline's that the candidate did not leave out on purpose
    expected: int  # the baseline's cases, less those that the candidate left out on purpose

    @property
    def too_many_for_a_gate(self) -> bool:
        return 10 * self.missed > self.expected


def count(baseline: Run, candidate: Run, reviewed: bool) -> Unpaired:
    """Of two runs that share at least one case."""
    rows = {row["run"]: row for row in tables.query([baseline, candidate], _COUNTS, reviewed=reviewed)}
    own = rows[0]
    # A case whose id the candidate has was chosen for it, so no sample or filter explains why it has no partner.
    on_purpose = own["alone"] - own["changed"] if _is_narrowed(candidate, baseline) else 0
    return Unpaired(
        baseline=own["alone"],
        candidate=rows[1]["alone"],
        missed=own["alone"] - on_purpose,
        expected=own["cases"] - on_purpose,
    )


def _is_narrowed(candidate: Run, baseline: Run) -> bool:
    """Whether the user asked for a candidate that need not have all of the baseline's cases."""
    selection = candidate.spec.selection
    if selection.case_ids or candidate.spec.treatment.stress or _is_a_chosen_sample(candidate):
        return True
    return _filters(selection) not in ({}, _filters(baseline.spec.selection))


def _is_a_chosen_sample(run: Run) -> bool:
    """A size that is larger than the number of cases has left none out."""
    selection = run.spec.selection
    if selection.arguments.get("examples_per_category") not in (None, -1):
        return True
    return run.cases in (selection.size, *(selection.arguments.get(name) for name in _SIZE_ARGUMENTS))


def _filters(selection: Selection) -> dict[str, object]:
    given = {"categories": sorted(selection.categories)} | {
        name: selection.arguments.get(name) for name in _FILTER_ARGUMENTS
    }
    return {name: value for name, value in given.items() if value}
