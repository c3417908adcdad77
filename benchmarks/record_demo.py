"""Record the demo runs with the embedded model, or package runs that are already stored.

python benchmarks/record_demo.py            records all six (an hour and a half on two cores)
python benchmarks/record_demo.py RUN ...    packages those runs
"""

import re
import sys
from dataclasses import asdict, replace

from fceval_core import demo, evaluate, jsontext
from fceval_core.store import folder, journal
from fceval_core.suites.bfcl import Bfcl

BFCL = {"suite": "bfcl", "num_examples": 60, "categories": Bfcl.info.suggested_categories}
RUNS = [
    {"suite": "sample", "model": "local:smollm2-1.7b"},
    {"suite": "sample", "model": "local:smollm2-360m"},
    {"suite": "assessment", "num_examples": 32, "model": "local:smollm2-1.7b"},
    {**BFCL, "model": "local:smollm2-1.7b"},
    {**BFCL, "model": "local:smollm2-1.7b", "mode": "prompt"},
    {**BFCL, "model": "local:smollm2-360m"},
]


def package(run: folder.Run) -> None:
    """Only the replies ship: a request would hold the suite's own text."""
    model = run.spec.model
    size = model.name.rpartition("-")[2].upper()
    label = f"SmolLM2 {size}" + (" (prompt)" if model.mode == "prompt" else "")
    lines = [{"label": label, "created": run.created, "spec": asdict(run.spec)}]
    latest = {attempt.case_id: attempt for _, attempt in journal.read(run.journal_file) if attempt}
    for attempt in latest.values():
        turns = tuple(tuple(replace(reply, request=None, raw=None) for reply in turn) for turn in attempt.turns)
        lines.append(replace(attempt, turns=turns).record())
    name = re.sub(r"[^a-z0-9.]+", "-", f"{run.spec.selection.suite} {size} {model.mode}".lower())
    demo.RECORDINGS.mkdir(exist_ok=True)
    (demo.RECORDINGS / f"{name}.jsonl").write_text("".join(jsontext.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    for run_id in sys.argv[1:] or (evaluate(**settings).run_id for settings in RUNS):
        package(folder.find(run_id))
