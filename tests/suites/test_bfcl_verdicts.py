"""Model-written replies to BFCL's cases, each with the verdict of the official harness's own code.

After adding a reply to bfcl_replies.jsonl, run benchmarks/bfcl_verdicts.py to fill in its `official` field.
"""

import json
from pathlib import Path

from fceval_core.suites.bfcl import catalog
from tests.suites.bfcl_support import score

LINES = Path(__file__).with_name("bfcl_replies.jsonl").read_text(encoding="utf-8").splitlines()
REPLIES = [json.loads(line) for line in LINES]


def test_every_category_has_a_reply_that_passes_and_one_that_fails():
    covered = {(reply["id"].partition(":")[0].rpartition("_")[0], reply["official"]) for reply in REPLIES}
    assert covered == {(category, official) for category in catalog.CATEGORIES for official in (True, False)}


def test_each_reply_gets_the_official_verdict(fceval, bfcl):
    attempts = score(fceval, REPLIES)
    disagreements = [
        f"{reply['id']} ({reply['mode']}, {reply['what']}): {attempt['reason']}"
        for reply, attempt in zip(REPLIES, attempts, strict=True)
        if attempt["passed"] is not reply["official"]
    ]
    assert disagreements == []
