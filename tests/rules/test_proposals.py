"""What is proposed, and above all what never is."""

from pathlib import Path

import pytest

from fceval_core.analysis import free_text, proposals, rewordings, ruled_suites
from fceval_core.analysis.ruled_suites import Edit
from fceval_core.experiments.rule_changes import apply
from fceval_core.model import rule_edits
from fceval_core.model.rules import NO_RULES
from fceval_core.providers import endpoints
from fceval_core.store import folder
from fceval_core.suites import open_suite, saved
from tests.fake_provider import Says
from tests.rules.desk import desk_run, figure, notes_run, score, stand_in_judge, write_notes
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
        ("reason", TEXT | {"description": "Use 'routine check', 'urgent care' or 'follow up'"}, []),
        ("reason", TEXT | {"description": "Why (recovered, transferred out, against advice)"}, []),
        ("reason", TEXT | {"description": "Say urgent care, or else follow up."}, ["urgent care", "follow up"]),
        ("query", TEXT, ["chip 985112003", "tag AB-77"]),
        ("memo", TEXT, ["invoice INV-17"]),
        ("note", TEXT, ["next Friday"]),
        ("notes", TEXT, ["two cups", "half a can"]),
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
        ("reason", TEXT | {"description": "Such as 'too big' or 'too small'."}, ["came too late"], "remark"),
        ("search", TEXT, ["Rex", "Mr Whiskers"], "text with facts"),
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


@pytest.mark.parametrize(
    ("expected", "sent", "change"),
    [
        ("pain relief for cats", "cat analgesics", "reworded"),
        ("give two cups with the evening meal", "with each evening meal, 2 cups", "reworded"),
        ("give two cups with the evening meal", "with each evening meal, five cups", "other value"),
        ("this settles the rest of INV-17", "settles what is left of INV-71", "other value"),
        ("ring the owner back on Friday", "call the owner on Monday", "other value"),
        ("write to dana@example.com about it", "tell li@example.com about it", "other value"),
        ("dos tazas", "cinco tazas", "other value"),
        ("the left hind leg", "the right hind leg", "unclear"),
        ("flights from oslo to rome", "flights from rome to oslo", "unclear"),
        ("the box was damaged", "the box was not damaged", "unclear"),
        ("the box was damaged", "the packaging was in bad shape", "unclear"),
    ],
)
def test_a_rewording_is_told_from_another_value(expected, sent, change):
    assert rewordings.change_of(expected, sent) == change


def proposed_for(fceval, argument, description, pairs):
    """Each pair is the text that a case expects, and the one that was sent."""
    tools = [tool("act", [argument], **{argument: TEXT | {"description": description}})]
    calls = [[[call("act", **{argument: text})] for text in pair] for pair in pairs]
    return proposed(run_of(fceval, tools, *calls)).get(("arguments", "act", argument))


@pytest.mark.parametrize(
    ("argument", "description", "pairs"),
    [
        ("reason", "Use 'routine check', 'urgent care' or 'follow up'", [("routine check", "urgent care")]),
        ("reason", "Why (recovered, transferred out, against advice)", [("transferred out", "recovered")]),
        ("notes", "How much to feed", [("two cups", "five cups")]),
        ("search", "Pet to find", [("Rex", "Max"), ("Mr Whiskers", "Tom")]),
        ("query", "Who to find", [("john smith", "jane smith"), ("maria lopez", "mario lopez")]),
        ("topic", "Queue topic", [("billing events", "lab results")]),
        ("query", "Microchip or tag to find", [("chip 985112003", "chip 985112004")]),
        ("memo", "Invoice that this pays", [("invoice INV-17", "invoice INV-71")]),
        ("note", "When to remind", [("next Friday", "next Monday")]),
        ("note", "", [("ring the owner back on Friday", "call the owner on Monday")]),
        ("topic", "", [("lab results", "results from the lab"), ("ward alerts", "ward alerts")] * 3),
        ("topic", "", [("lab work", "ward news"), ("ward news", "lab work"), ("new bills", "bills that are new")]),
    ],
)
def test_another_value_gets_no_proposal(fceval, argument, description, pairs):
    assert proposed_for(fceval, argument, description, pairs) is None


REWORDED = ("flea treatment", "how to treat fleas")


@pytest.mark.parametrize(
    ("pairs", "rule"),
    [
        ([REWORDED], "any"),
        ([REWORDED, ("sore left hind leg", "sore right hind leg")], "means"),
        ([REWORDED, ("john smith", "jane smith")], "means"),
    ],
)
def test_any_text_is_recommended_only_if_every_reply_is_a_rewording(fceval, pairs, rule):
    assert proposed_for(fceval, "query", "", pairs).recommended.rule == rule


def test_a_proposal_tells_of_the_other_values_that_it_does_not_count(fceval):
    proposal = proposed_for(fceval, "query", "", [REWORDED, ("john smith", "jane smith")])
    assert proposal.evidence == "1 failure differs only there."
    assert "Not counted here: 1 call with what looks like another value" in proposal.caution


def test_the_recommended_rules_take_the_support_desk_from_19_to_36(fceval, provider):
    provider.answer = stand_in_judge
    endpoints.save("team", provider.url)
    run = desk_run(fceval)
    assert figure(run) == (19, 40)
    Path("rules.yaml").write_text(fceval("rules", run.id, "--yaml").out)
    fceval("rescore", run.id, "--rules", "rules.yaml", "--judge", "team:judge")
    assert figure(run) == (36, 40)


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


@pytest.mark.parametrize(
    ("name", "description", "is_recommended"),
    [
        ("get_refund", "Get a refund for the order, paid to the card.", False),
        ("list_item", "List an item for sale on the market.", False),
        ("query_db", "Run any SQL statement.", False),
        ("find_and_kill", "Find a process and kill it.", False),
        ("read_and_archive", "Read a mail and archive it.", False),
        ("query_db", "Read-only unless commit is true.", False),
        ("get_lease", "Makes the file read-only.", False),
        ("query_db", "Read-only SQL on the orders.", True),
        ("get_order", "Get an order. It has no side effects.", True),
    ],
)
def test_read_only_is_recommended_only_if_the_tool_says_so(fceval, name, description, is_recommended):
    tools = [tool(name) | {"description": description}, tool("ship")]
    found = proposed(run_of(fceval, tools, ([call("ship")], [call(name), call("ship")])))
    assert any(each.recommended for each in found.values()) == is_recommended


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
        fceval,
        [tool("search", query="string")],
        ([call("search", query="flea cure")], [call("search", query="cure fleas")]),
    )
    assert "search's query looks like free text. 1 failure differs only there." in fceval("rules", run.id).out
    assert figure(run) == (0, 1)
    Path("rules.yaml").write_text(fceval("rules", run.id, "--yaml").out)
    fceval("rescore", run.id, "--rules", "rules.yaml")
    assert figure(run) == (1, 1)
    assert fceval("rules", run.id).out == "There is no rule to propose.\n"
