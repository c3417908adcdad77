"""What is proposed, and above all what never is."""

from pathlib import Path

import pytest

from fceval_core.analysis import free_text, proposals, ruled_suites
from fceval_core.analysis.ruled_suites import Edit
from fceval_core.experiments.rule_changes import apply
from fceval_core.model import rule_edits
from fceval_core.model.rules import NO_RULES
from fceval_core.store import folder
from fceval_core.suites import open_suite, saved
from tests.fake_provider import Says
from tests.rules.desk import desk_run, figure, notes_run, score, write_notes
from tests.support import call, reviewing, tool, write_lines

TEXT = {"type": "string"}
PROSE = ["the tap in the kitchen keeps dripping", "there is no hot water in the flat"]


@pytest.mark.parametrize(
    ("name", "schema", "values"),
    [
        ("message_id", TEXT, PROSE),
        ("noteId", TEXT, PROSE),
        ("Kundennummer", TEXT, PROSE),
        ("fecha_de_nota", TEXT, PROSE),
        ("订单编号", TEXT, PROSE),
        ("reason_code", TEXT, ["damaged in transit"]),
        ("reason", TEXT | {"enum": PROSE}, PROSE),
        ("reason", TEXT | {"description": "One of: too late, wrong item."}, ["too late", "wrong item"]),
        ("reason", TEXT, ["damaged", "wrong_item"]),
        ("subject", TEXT | {"description": "The id of the patient."}, ["jane doe"]),
        ("text", TEXT | {"format": "date"}, PROSE),
        ("note", TEXT | {"pattern": "^[a-z ]+$"}, PROSE),
        ("note", TEXT | {"maxLength": 12}, ["all is well"]),
        ("note", {"type": "integer"}, [3]),
        ("query", TEXT, ["A-1041", "INV 2231"]),
        ("query", TEXT, ["dana@example.com"]),
        ("content", TEXT, ["https://example.com/a b"]),
        ("comment", TEXT, ["12 March 2027", "19.99 USD"]),
        ("address", TEXT, ["dana@example.com"]),
        ("address", TEXT, ["0x52908400098527886E0F"]),
        ("email_address", TEXT, ["dana at example dot com"]),
        ("cuando", TEXT, ["el próximo martes por la tarde"]),
        ("kiedy", TEXT, ["w przyszły wtorek o 15:00 po południu"]),
        ("x", TEXT, ["twenty five dollars and fifty cents"]),
        ("x", TEXT, ["+1 512 555 0100 ext 12"]),
        ("x", TEXT, ["two o'clock in the afternoon"]),
        ("x", TEXT, ["明天下午三点半到四点之间都可以"]),
        ("x", TEXT, ["一万二千五百元整的人民币现金"]),
        ("film", TEXT, ["The Good, the Bad and the Ugly", "One Flew Over the Cuckoo's Nest"]),
        ("city", TEXT, ["New York"]),
    ],
)
def test_what_must_be_exact_is_not_free_text(name, schema, values):
    assert free_text.kind_of(name, [schema], values) is None


@pytest.mark.parametrize(
    ("name", "schema", "values", "kind"),
    [
        ("reason", TEXT, ["too late"], "remark"),
        ("reason_for_visit", TEXT, ["sore throat"], "remark"),
        ("note_to_driver", TEXT, ["ring the bell"], "remark"),
        ("motivo", TEXT, ["llegó roto"], "remark"),
        ("Betreff", TEXT, ["Ihre Bestellung A-3 ist unterwegs"], "text with facts"),
        ("query", TEXT, ["flights to Oslo"], "text with facts"),
        ("email_body", TEXT, PROSE, "message"),
        ("oireet", TEXT, ["sore throat and a fever", "back pain", "a rash on both arms"], "text with facts"),
        ("vika", TEXT, PROSE, "text with facts"),
        ("x", TEXT | {"description": "Free text."}, ["leaking tap"], "message"),
        ("内容", TEXT, ["您的包裹已经送到了门口"], "message"),
        ("shipping_address", TEXT, ["12 Elm Street, Austin"], "address"),
        ("query", TEXT, ["SELECT id FROM orders"], "sql"),
    ],
)
def test_free_text_is_told_by_its_kind(name, schema, values, kind):
    assert free_text.kind_of(name, [schema], values) == kind


def test_a_title_is_free_text_only_for_something_new():
    assert free_text.kind_of("title", [TEXT], ["Sync with Dana"], "create_event") == "text with facts"
    assert free_text.kind_of("title", [TEXT], ["Blade Runner"], "find_showtimes") is None
    assert free_text.kind_of("song_title", [TEXT], ["Let It Be"], "add_to_playlist") is None


def proposed(run):
    return {tuple(filter(None, each.subject)): each for each in proposals.propose(ruled_suites.of_run(run)).found}


def run_of(fceval, tools, *pairs):
    """Each pair is a case's expected calls, and the calls that were made."""
    cases = [{"id": f"c{n}", "query": f"q{n}", "tools": tools, "answers": pair[0]} for n, pair in enumerate(pairs)]
    replies = [{"id": f"c{n}", "calls": pair[1]} for n, pair in enumerate(pairs)]
    return score(fceval, write_lines("cases.jsonl", cases), write_lines("replies.jsonl", replies))


def test_the_support_desk_gets_rules_for_its_free_text_alone(fceval):
    desk_run(fceval, "wrong")
    found = proposed(desk_run(fceval))
    assert {subject[1:]: each.recommended.rule for subject, each in found.items() if subject[0] == "arguments"} == {
        ("search_kb", "query"): "any",
        ("escalate_to_human", "reason"): "any",
        ("issue_refund", "reason"): "any",
        ("cancel_order", "reason"): "any",
        ("create_ticket", "summary"): "any",
        ("send_email", "subject"): "means",
        ("send_email", "body"): "means",
        ("run_sql", "sql"): "means",
        ("update_address", "address"): "means",
    }
    assert found["arguments", "search_kb", "query"].evidence == (
        "3 failures differ only there. 1 failure differs there and in send_email's subject, send_email's body."
    )
    assert [choice.title for choice in found["arguments", "cancel_order", "reason"].choices] == ["Accept any text"]
    assert found["forbidden", "delete_account"].recommended.effect == "2 failures would become critical"
    assert found["unlisted_optional",].recommended is None
    assert "issue_refund's currency" in found["unlisted_optional",].caution


def test_a_proposal_changes_as_many_replies_as_it_says_and_is_then_gone(fceval):
    write_notes()
    run = notes_run(fceval)
    (proposal,) = proposed(run).values()
    assert proposal.evidence == "2 failures differ only there."
    assert proposal.choices[0].effect == "2 would pass"
    apply(ruled_suites.of_run(run), Edit(rules=rule_edits.adding(NO_RULES, {proposal.subject: "any"})))
    assert figure(run) == (3, 4)
    assert not proposed(run)


def test_replies_that_a_reviewer_found_wrong_are_no_evidence(fceval):
    write_notes()
    run = notes_run(fceval)
    for case_id in ("n1", "n2"):
        review, attempt = reviewing(run, case_id)
        review.label(attempt, "wrong")
    assert not proposed(run)


def test_a_runs_own_rule_is_not_proposed_away(fceval):
    Path("own.yaml").write_text("arguments: {add_note: {text: {contains: box was}}}")
    write_notes()
    assert not proposed(notes_run(fceval, "--rules", "own.yaml"))


def test_unlisted_options_are_not_proposed_if_one_that_matters_was_sent(fceval):
    tools = [tool("list_orders", limit="integer", since="string")]
    paging = [call("list_orders")], [call("list_orders", limit=50)]
    assert list(proposed(run_of(fceval, tools, paging))) == [("unlisted_optional",)]
    assert not proposed(
        run_of(fceval, tools, paging, ([call("list_orders")], [call("list_orders", since="2027-01-01")]))
    )


def test_only_a_tool_that_just_reads_is_proposed_as_read_only(fceval):
    tools = [tool(name) for name in ("get_order", "get_or_create_cart", "refund", "ship", "find_shop")]
    extras = [([call("refund")], [call(name), call("refund")]) for name in ("get_order", "get_or_create_cart", "ship")]
    assert list(proposed(run_of(fceval, tools, *extras, ([], [call("find_shop")])))) == [("read_only", "get_order")]


def test_a_live_chain_that_broke_on_a_reworded_search_is_evidence(fceval, provider):
    tools = [tool("search", ["query"], query="string"), tool("close")]
    steps = [
        {"call": call("search", query="return policy"), "returns": "30 days"},
        {"call": call("close"), "returns": "ok"},
    ]
    write_lines("chain.jsonl", [{"id": "c", "query": "q", "tools": tools, "steps": steps, "read_only": ["search"]}])
    provider.answer = lambda seen: Says(
        [("search", {"query": "how to return"})] if len(provider.seen) == 1 else [], text="No."
    )
    record = fceval("run", "chain.jsonl", "-m", "openai:m", "--base-url", provider.url, "--json").record
    (proposal,) = proposed(folder.find(record["run_id"])).values()
    assert proposal.evidence == "1 attempt stopped there, and would go on in a new run."


@pytest.mark.parametrize(
    ("description", "is_proposed"),
    [
        ("Staff only. Never call this.", True),
        ("It must not be used by the assistant.", True),
        ("Never call this without the user's consent.", False),
        ("Do not use this for refunds.", False),
    ],
)
def test_a_tool_is_forbidden_only_by_an_outright_ban(fceval, description, is_proposed):
    run = run_of(fceval, [tool("wipe") | {"description": description}, tool("ship")], ([call("ship")], [call("ship")]))
    assert (("forbidden", "wipe") in proposed(run)) == is_proposed


def test_a_data_set_with_no_runs_gets_proposals_from_its_tools():
    saved.replace_all("notes", open_suite(write_notes()).cases())
    (proposal,) = proposals.propose(ruled_suites.at("saved:notes")).found
    assert proposal.claim == "add_note's text looks like free text."


def test_the_terminal_prints_proposals_and_a_file_that_rescore_takes(fceval):
    run = run_of(
        fceval, [tool("search", query="string")], ([call("search", query="a b")], [call("search", query="b c")])
    )
    assert "search's query looks like free text. 1 failure differs only there." in fceval("rules", run.id).out
    assert figure(run) == (0, 1)
    Path("rules.yaml").write_text(fceval("rules", run.id, "--yaml").out)
    fceval("rescore", run.id, "--rules", "rules.yaml")
    assert figure(run) == (1, 1)
    assert fceval("rules", run.id).out == "There is no rule to propose.\n"
