"""Whether ten times the rows take about ten times as long to read: python benchmarks/reading.py"""

import json
import tempfile
import time
import timeit
from pathlib import Path

import pyarrow
import yaml
from pyarrow import parquet

from fceval_core.model.case import Case
from fceval_core.reports.exports.case_files import FORMATS
from fceval_core.suites import open_suite

SIZES = (2_000, 20_000)
TOOL = {
    "name": "get_ride",
    "description": "",
    "parameters": {"type": "object", "properties": {"seats": {"type": "integer"}}},
}


def write(kind: str, size: int, path: Path) -> None:
    answers = ([{"name": "get_ride", "arguments": {"seats": number}}] for number in range(size))
    rows = [
        {"id": f"c{n}", "query": f"A ride for {n}", "tools": [TOOL], "answers": a, "category": "a"}
        for n, a in enumerate(answers)
    ]
    if kind in FORMATS:
        with path.open("wb") as file:
            FORMATS[kind].write(map(Case.from_record, rows), file)
    elif kind == "parquet":
        parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    else:
        path.write_text(
            json.dumps(rows, indent=1)
            if kind == "json"
            else yaml.dump(json.loads(json.dumps(rows)), Dumper=yaml.CDumper)
        )


def seconds(kind: str, size: int, path: Path) -> float:
    write(kind, size, path)
    return min(timeit.repeat(lambda: open_suite(str(path)).listings((), 0), "gc.enable()", time.process_time, 3, 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("jsonl", "json", "csv", "xlsx", "yaml", "parquet", "finetune"):
            small, large = (seconds(kind, size, Path(scratch, "cases.bin")) for size in SIZES)
            print(f"{kind}: {large / small:.1f} times as long; {SIZES[1] / large:,.0f} rows a second")
