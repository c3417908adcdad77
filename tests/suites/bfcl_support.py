from collections import Counter

from fceval_core.model.case import Call
from fceval_core.suites import open_suite
from tests.fake_provider import Says
from tests.support import write_lines


def score(fceval, replies):
    """Each reply's attempt, in the order given."""
    run = fceval("score", "bfcl", write_lines("replies.jsonl", replies), "--json").record
    attempts = {(a["case_id"], a["rollout"]): a for a in fceval("export", run["run_id"]).records}
    rollouts = Counter()
    return [attempts[reply["id"], rollouts.update([reply["id"]]) or rollouts[reply["id"]] - 1] for reply in replies]


def conversation(case_id):
    category = case_id.rpartition("_")[0]
    return next(listing for listing in open_suite("bfcl").listings([category], 42) if listing.id == case_id).load()


def truth_turns(case_id):
    """The ground truth as a recorded reply has it: turns of steps of calls."""
    return [[[call.record()] for call in turn.answers] for turn in conversation(case_id).turns]


def _user_words(seen):
    for entry in seen.history:
        if entry.get("role") == "user":
            blocks = entry["content"] if isinstance(entry["content"], list) else [{"text": entry["content"]}]
            yield from (block["text"] for block in blocks if "text" in block)


def _is_result(entry):
    content = entry.get("content")
    if isinstance(content, list):
        return content[-1].get("type") == "tool_result"
    return (
        entry.get("role") == "tool"
        or entry.get("type") == "function_call_output"
        or str(content).startswith("[{'role': 'tool'")
    )


def truth_player(cases):
    """A model that makes each turn's expected calls in one step, then says that it is done."""
    plays = {}
    for case in cases:
        for number, turn in enumerate(case.turns):
            # Withheld functions arrive with the same closing words in both modes.
            said = tuple(earlier.messages[0].content.rpartition("\n")[2] for earlier in case.turns[: number + 1])
            plays[said, frozenset(tool.name for tool in case.tools)] = turn.answers
    by_words = {said: answers for (said, _), answers in plays.items()}

    def answer(seen):
        if _is_result(seen.history[-1]):
            return Says(text="Done.")
        said = tuple(words.rpartition("\n")[2] for words in _user_words(seen) if not words.startswith("[{'role'"))
        calls = plays.get((said, frozenset(name for name, _ in seen.tools)), by_words[said])
        if not calls:
            return Says(text="I cannot do that yet.")
        if not seen.tools:
            return Says(text="[" + ", ".join(_as_python(call) for call in calls) + "]")
        return Says([(call.name, call.arguments) for call in calls])

    return answer


def _as_python(call: Call):
    return f"{call.name}({', '.join(f'{name}={value!r}' for name, value in call.values.items())})"
