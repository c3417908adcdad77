"""Proposing rules in the terminal."""

from typing import TYPE_CHECKING, Annotated

import typer

from fceval_core.cli import options, output

if TYPE_CHECKING:
    from fceval_core.analysis.proposals import Proposal

_LONGEST_EXAMPLE = 100  # characters


def rules(
    run: options.RunName, *, as_yaml: Annotated[bool, typer.Option("--yaml", help="Print only the rules file.")] = False
) -> None:
    """Propose rules from a run's tools and failures, with what each would change. Nothing is changed or called."""
    from dataclasses import replace

    from fceval_core.analysis import proposals, ruled_suites
    from fceval_core.model import rule_edits
    from fceval_core.readers import rules as rule_files
    from fceval_core.store import folder

    chosen = folder.find(run)
    if parent := chosen.spec.treatment.parent:
        chosen = folder.find(parent)
    own = chosen.spec.scoring.rules
    suite = ruled_suites.of_run(chosen)
    proposed = proposals.propose(replace(suite, runs=[chosen], rules=own, book=replace(suite.book, changes=())))
    recommended = proposed.recommended(own)
    if as_yaml:
        output.say(rule_files.as_yaml(recommended).rstrip())
        return
    for proposal in proposed.found:
        _say(proposal)
    if proposed.read < proposed.failures:
        output.say(f"This is from {proposed.read:,} of the run's {proposed.failures:,} failures.")
    if recommended == own:
        output.say("None of these is recommended outright." if proposed.found else "There is no rule to propose.")
        return
    output.say("The run's rules, with the recommended ones added:\n")
    output.say(rule_files.as_yaml(recommended))
    judge = " --judge MODEL" if rule_edits.asks_for(recommended, "means") and not chosen.spec.scoring.judge else ""
    output.say(f"To use them: fceval rules {chosen.id} --yaml > rules.yaml")
    output.say(f"and then:    fceval rescore {chosen.id} --rules rules.yaml{judge}")


def _say(proposal: "Proposal") -> None:
    from fceval_core.jsontext import shorten

    output.say(f"{proposal.claim} {proposal.evidence}")
    for example in proposal.examples:
        output.say(f"    expected  {shorten(example.expected, _LONGEST_EXAMPLE)}  ({example.case_id})")
        output.say(f"    sent      {shorten(example.sent, _LONGEST_EXAMPLE)}")
    for choice in proposal.choices:
        mark = " (recommended)" if choice == proposal.recommended else ""
        output.say(f"  - {choice.title}{mark}: {choice.effect}.")
    if proposal.caution:
        output.say(f"  {proposal.caution}")
    output.say("")
