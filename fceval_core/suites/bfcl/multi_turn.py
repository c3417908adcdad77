"""Both verdicts on a conversation, which is judged by its outcome after each turn."""

from collections.abc import Sequence
from dataclasses import replace

from fceval_core import scoring
from fceval_core.jsontext import JsonObject
from fceval_core.model.case import Call, Case, Tool, Turn
from fceval_core.model.spec import ScoringOptions
from fceval_core.model.transcript import Attempt, Mode, Reply
from fceval_core.model.verdict import Bucket, Cause, Fault, Finding, TurnReport, Verdict
from fceval_core.parsing import read_calls
from fceval_core.scoring.wording import as_sentence
from fceval_core.suites.bfcl import conversation, decoding, explanations, official
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.bfcl.simulation import pool

_NOT_EXECUTED = "(not executed: the harness could not read this step)"
_LONGEST_SAID = 1000


class _PlayedTurn:
    """What the model did in one turn."""

    def __init__(self, replies: Sequence[Reply], mode: Mode, tools: Sequence[Tool]) -> None:
        self.steps: list[list[str]] = []  # as the harness executes them
        self.calls: list[Call] = []  # the same, as fceval reads them
        self.skipped: list[Call] = []  # attempted in a step that the harness could not decode
        # A call that the server could not read, or passed on broken. Nothing in the turn follows it.
        self.bad_call = next((call for reply in replies for call in reply.calls if not call.readable), None)
        words = []
        for reply in replies:
            if written := conversation.executable(reply, mode):
                self.steps.append(written)
                self.calls += reply.calls or decoding.as_calls(decoding.decode(reply.text) or [])
            else:
                self.skipped += reply.calls or read_calls(reply.text, tools)
            if reply.calls or not written:
                words.append(reply.text.strip())
        self.said = "\n".join(filter(None, words))[:_LONGEST_SAID]


def judge(entry: Entry, case: Case, attempt: Attempt, options: ScoringOptions) -> Verdict:
    tools = case.offered_tools
    played = [_PlayedTurn(replies, attempt.mode, tools) for replies in attempt.turns]
    calls = tuple(call for turn in played for call in (*turn.calls, *turn.skipped))
    try:
        outcome = pool.run("judge", entry.setting, [turn.steps for turn in played], entry.truth)
    except pool.RunawayError as runaway:
        return _cut_off(entry, played, calls, runaway)

    reports: list[TurnReport] = []
    findings = []
    for number, (turn, played_turn, simulated) in enumerate(zip(case.turns, played, outcome["turns"], strict=False)):
        problem, found = _problem(turn, played_turn, simulated), []
        if problem and not any(report.problem for report in reports):  # later turns mostly inherit it
            found = _causes(replace(case, tools=tools, answers=turn.answers), played_turn, simulated, options)
            problem += f" It {found[0].sentence}." if found[0].sentence else ""
        findings += [replace(finding, turn=number) for finding in found]
        reports.append(_report(played_turn, simulated, problem))
    reason = next((f"Turn {n}: {report.problem}" for n, report in enumerate(reports, 1) if report.problem), "")
    if not reason and len(played) != len(case.turns):
        reason, finding = _wrong_length(attempt, len(case.turns))
        findings.append(finding)
    passed, strict = not outcome["official"], not reason
    has_bad_call = any(turn.bad_call for turn in played)
    difference = explanations.of_conversation(outcome, has_bad_call=has_bad_call) if passed != strict else ""
    if not reason:
        noun = "turns" if len(case.turns) > 1 else "turn"
        reason = f"Reached the expected outcome in all {len(case.turns)} {noun}."
    return Verdict(
        passed=passed,
        strict=strict,
        function=float(strict),
        parameters=float(strict),
        validity=float(strict),
        reason=reason,
        calls=calls,
        findings=tuple(findings),
        turns=tuple(reports),
        difference=difference,
    )


def _report(played_turn: _PlayedTurn, simulated: JsonObject, problem: str) -> TurnReport:
    made = [(call.written(), result) for call, result in zip(played_turn.calls, simulated["results"], strict=True)]
    made += [(call.written(), _NOT_EXECUTED) for call in played_turn.skipped]
    return TurnReport(
        made=made,
        expected_results=simulated["expected_results"],
        said=played_turn.said,
        problem=problem,
        state=simulated["state"],
    )


def _problem(turn: Turn, played_turn: _PlayedTurn, simulated: JsonObject) -> str:
    return _problem_with_outcome(turn, played_turn, simulated) or (
        "The turn ended on a bad call." if played_turn.bad_call else ""
    )


def _problem_with_outcome(turn: Turn, played_turn: _PlayedTurn, simulated: JsonObject) -> str:
    if not turn.answers:
        changing = [played_turn.calls[position].name for position in simulated["changing"]]
        return f"No call was right here, yet {changing[0]} changed the state." if changing else ""
    if not played_turn.steps:
        return "No call was executed."
    if not simulated["same_state"]:
        return "The state afterwards is not the expected one."
    if simulated["never_returned"]:
        return f"The result of {turn.answers[simulated['never_returned'][0]].written(40)} was never obtained."
    return ""


def _causes(
    turn_as_case: Case, played_turn: _PlayedTurn, simulated: JsonObject, options: ScoringOptions
) -> list[Finding]:
    """The faults behind a turn's wrong outcome, from setting its calls beside the expected ones."""

    def finding(
        tool: str, fault: Fault, *, note: str, sentence: str = "", bucket: Bucket = "selection"
    ) -> list[Finding]:
        return [Finding(pair=0, tool=tool, argument=None, fault=fault, bucket=bucket, note=note, sentence=sentence)]

    if not turn_as_case.answers and simulated["changing"]:
        return finding(
            played_turn.calls[simulated["changing"][0]].name, Fault.UNEXPECTED_CALL, note="changes the state"
        )
    if played_turn.skipped:
        skipped_call = played_turn.bad_call or played_turn.skipped[0]
        who = "the server rejected" if skipped_call.slip == "rejected by the server" else "the harness could not read"
        sentence = f"wrote a call to {skipped_call.name or 'a tool'} that {who}"
        return finding(skipped_call.name, Fault.PARSE_ERROR, note="unreadable", sentence=sentence, bucket="argument")
    # Strings are compared exactly, as the simulators do.
    exact = replace(options, exact_strings=True)
    expected = {call.name for call in turn_as_case.expected_calls}
    # A model may look around as much as it likes, so calls to other tools are blamed last.
    for calls in ([call for call in played_turn.calls if call.name in expected], played_turn.calls):
        faults = [each for each in scoring.judge(turn_as_case, calls, exact).findings if each.fault]
        if not calls and played_turn.calls:
            faults = [replace(each, sentence=f"never called {each.tool}") for each in faults]
        if faults := [each for each in faults if each.fault != Fault.UNEXPECTED_CALL] or faults:
            skipped = [each for each in faults if each.fault == Fault.MISSING_CALL and played_turn.calls]
            return [replace(each, cause=Cause.SKIPPED_STEP) if each in skipped else each for each in faults]
    if played_turn.calls != list(turn_as_case.expected_calls) and len(played_turn.calls) > 1:
        return finding(
            "", Fault.UNEXPECTED_CALL, note="wrong order", sentence="made the expected calls in another order"
        )
    return finding(
        "",
        Fault.UNEXPECTED_CALL,
        note="earlier calls",
        sentence="made the expected calls, but earlier ones had changed their effect",
    )


def _wrong_length(attempt: Attempt, expected: int) -> tuple[str, Finding]:
    played = len(attempt.turns)
    if played > expected:
        sentence, fault = f"recorded {played} turns where the conversation has {expected}", Fault.UNEXPECTED_CALL
    elif played and len(attempt.turns[-1]) > official.step_limit():
        sentence = f"was still calling tools after {len(attempt.turns[-1])} steps of turn {played}, and was cut off"
        fault = Fault.UNEXPECTED_CALL
    else:
        sentence, fault = f"stopped after {played} of the {expected} turns", Fault.MISSING_CALL
    return as_sentence(sentence), Finding(
        pair=0,
        tool="",
        argument=None,
        fault=fault,
        bucket="selection",
        note="unfinished",
        sentence=sentence,
        turn=max(0, played - 1),
    )


def _cut_off(entry: Entry, played: list[_PlayedTurn], calls: tuple[Call, ...], runaway: pool.RunawayError) -> Verdict:
    """The official checker would hang or crash here, so both verdicts are a failure."""
    places = [(number, call) for number, turn in enumerate(played) for call in turn.calls]
    number, culprit = places[min(runaway.call, len(places) - 1)]
    sentence = f"{culprit.written(40)} took too much {runaway.resource} and was cut off"
    before = pool.run("judge", entry.setting, [turn.steps for turn in played[:number]], entry.truth)["turns"]
    reports = [_report(played_turn, simulated, "") for played_turn, simulated in zip(played, before, strict=False)]
    reports.append(
        TurnReport(
            made=[(call.written(), "") for call in played[number].calls], expected_results=[], problem=f"{sentence}."
        )
    )
    finding = Finding(
        pair=0,
        tool=culprit.name,
        argument=None,
        fault=Fault.RUNTIME_ERROR,
        bucket=None,
        note="cut off",
        sentence=sentence,
        turn=number,
    )
    return Verdict(
        passed=False,
        strict=False,
        function=0,
        parameters=0,
        validity=0,
        reason=f"Turn {number + 1}: {sentence}.",
        calls=calls,
        findings=(finding,),
        turns=tuple(reports),
    )


def doubts(case: Case) -> list[str]:
    """Each turn's truth against the tools on offer by then."""
    tools, found = case.tools, []
    for number, turn in enumerate(case.turns, 1):
        tools += turn.new_tools
        found += [
            f"turn {number}, {conflict}"
            for conflict in scoring.truth_conflicts(replace(case, tools=tools, answers=turn.answers))
        ]
    return found
