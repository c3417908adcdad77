"""Write the official harness's verdict into each line of tests/suites/bfcl_replies.jsonl. It uses none of fceval.

    python3.11 -m venv /tmp/official
    /tmp/official/bin/pip install --no-deps bfcl-eval==2026.3.23
    /tmp/official/bin/pip install tree-sitter==0.21.3 tree-sitter-java==0.21.0 tree-sitter-javascript==0.21.4 \
        tenacity filelock mpmath overrides python-dotenv tqdm
    /tmp/official/bin/python benchmarks/bfcl_verdicts.py

The harness runs `eval` on replies, so add only replies that you have read.
"""

import json
import multiprocessing
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

REPLIES = Path(__file__).parent.parent / "tests" / "suites" / "bfcl_replies.jsonl"


def stand_in_for_unused_imports() -> None:
    """The harness imports every provider's SDK and its table libraries, none of which takes part in a verdict."""
    for name in ("numpy", "pandas", "openai"):
        sys.modules[name] = MagicMock()
    models = defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
    sys.modules["bfcl_eval.constants.model_config"] = SimpleNamespace(MODEL_CONFIG_MAPPING=models)


def as_stored(step: str | list[dict]) -> str | list[dict]:
    """One reply as the harness's OpenAI handler stores it: its text, or its calls with their arguments as text."""
    if isinstance(step, str):
        return step
    return [
        {call["name"]: call["arguments"] if isinstance(call["arguments"], str) else json.dumps(call["arguments"])}
        for call in step
    ]


def official_verdict(reply: dict) -> bool:
    from bfcl_eval.eval_checker import eval_runner
    from bfcl_eval.model_handler.api_inference.openai_completion import OpenAICompletionsHandler

    if "turns" in reply:
        result = [[as_stored(step) for step in turn] for turn in reply["turns"]]
    else:
        result = as_stored(reply.get("calls") or reply["text"])
    handler = OpenAICompletionsHandler("model", 0, "model", is_fc_model=reply["mode"] == "native")
    category = reply["id"].partition(":")[0].rpartition("_")[0]
    folder = Path(os.environ["BFCL_PROJECT_ROOT"])
    table = eval_runner.evaluate_task(
        category, folder, folder, [{"id": reply["id"], "result": result}], "model", handler, {}, allow_missing=True
    )
    return table["model"][category]["accuracy"] == 1


def main() -> None:
    replies = [json.loads(line) for line in REPLIES.read_text(encoding="utf-8").splitlines()]
    stand_in_for_unused_imports()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BFCL_PROJECT_ROOT"] = scratch
        # The harness keeps its simulators in globals, so each reply gets a process of its own.
        with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
            verdicts = pool.map(official_verdict, replies, chunksize=1)
    lines = [json.dumps(reply | {"official": verdict}) for reply, verdict in zip(replies, verdicts, strict=True)]
    REPLIES.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
