"""The official harness's result folders, in and out."""

import json
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from fceval_core.errors import FcevalError
from fceval_core.jsontext import Json, JsonObject
from fceval_core.model.case import Call, Tool
from fceval_core.model.transcript import Attempt, Mode, Reply, Usage
from fceval_core.parsing import read_calls
from fceval_core.readers.containers import lines
from fceval_core.readers.containers.rows import Row
from fceval_core.suites.bfcl import catalog, convert
from fceval_core.suites.bfcl.catalog import Entry
from fceval_core.suites.official import Recorded

ERROR_PREFIX = "Error during inference"  # how the harness records a failed request
_FILE_NAME = re.compile(
    r"(?:gorilla_openfunctions_v1_test|BFCL_v(\d+))_(\w+)_result(?: .*)?\.(?i:jsonl?)"
)  # or a " (1)" copy
_WRITTEN_CALL = re.compile(r"\[?\s*[\w.]+\(")
_GROUP_FOLDERS = ("non_live", "live", "multi_turn", catalog.FORMAT_SENSITIVITY)
_MODE = "fceval_mode"  # in exported rows, since replies that make no call do not show it
_LARGEST_ARCHIVE = 4 * 2**30  # bytes, unpacked


def _todays_name(category: str) -> str:
    name = category.replace("_function", "")
    return "irrelevance" if name == "relevance" else catalog.FORMER_NAMES.get(name, name)


@dataclass(frozen=True, slots=True, kw_only=True)
class _File:
    name: PurePosixPath  # as the user knows it
    path: Path

    @property
    def version(self) -> int:
        return int(self._parts[1] or 1)

    @property
    def category(self) -> str:
        return _todays_name(self._parts[2])

    @property
    def model_folder(self) -> PurePosixPath:
        parts = self.name.parent.parts
        if "agentic" in parts[-3:]:
            return PurePosixPath(*parts[: parts.index("agentic")])
        folder = self.name.parent
        return folder.parent if folder.name in _GROUP_FOLDERS else folder

    @property
    def _parts(self) -> re.Match[str]:
        found = _FILE_NAME.fullmatch(self.name.name)
        assert found
        return found


def read(path: Path) -> list[Recorded] | None:
    """A folder, an archive or one result file. Each model in it gives one set of replies."""
    with tempfile.TemporaryDirectory() as scratch:
        if path.is_dir() or _FILE_NAME.fullmatch(path.name):
            found = sorted(path.rglob("*_result*")) if path.is_dir() else [path]
            files = [
                _File(name=PurePosixPath(each.resolve().as_posix()), path=each)
                for each in found
                if _FILE_NAME.fullmatch(each.name)
            ]
        elif path.name.endswith((".zip", ".tar", ".tar.gz", ".tgz")) and path.exists():
            files = _unpack(path, Path(scratch))
        else:
            return None
        by_model: dict[PurePosixPath, list[_File]] = {}
        for file in files:
            by_model.setdefault(file.model_folder, []).append(file)
        sets = [_read_model(folder.name or path.name.partition(".")[0], own) for folder, own in by_model.items()]
    if not any(recorded.attempts for recorded in sets):
        why = "they are named like BFCL_v4_simple_python_result.json"
        raise FcevalError(
            f"{path.name} holds no BFCL results; {'its files are empty or unsupported' if files else why}."
        )
    return [recorded for recorded in sets if recorded.attempts]


@dataclass(frozen=True, slots=True, kw_only=True)
class _ArchiveMember:
    name: str
    size: int
    content: IO[bytes]


def _members(path: Path) -> Iterator[_ArchiveMember]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                yield _ArchiveMember(name=info.filename, size=info.file_size, content=zipped.open(info))
        return
    with tarfile.open(path) as tar:
        for member in tar:
            if member.isfile() and (content := tar.extractfile(member)):
                yield _ArchiveMember(name=member.name, size=member.size, content=content)


def _unpack(path: Path, scratch: Path) -> list[_File]:
    """Under numbered names: a path inside an archive is never used as a path on disk."""
    files: list[_File] = []
    total = 0
    try:
        for member in _members(path):
            name = PurePosixPath(member.name.replace("\\", "/"))
            if _FILE_NAME.fullmatch(name.name):
                if (total := total + member.size) > _LARGEST_ARCHIVE:
                    raise FcevalError(f"{path.name} unpacks to more than 4 GB; unpack it, and give one model's folder.")
                files.append(_File(name=name, path=scratch / str(len(files))))
                files[-1].path.write_bytes(member.content.read())
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, RuntimeError):
        raise FcevalError(f"{path.name} is damaged or encrypted; unpack it, and give the folder.") from None
    return files


def _read_model(model: str, files: list[_File]) -> Recorded:
    newest = {file.category: file for file in sorted(files, key=lambda file: file.version)}
    skipped = [
        file.name.name for file in files if file.category not in catalog.CATEGORIES or newest[file.category] != file
    ]
    used = [file for file in newest.values() if file.category in catalog.CATEGORIES]
    by_file = {
        file: [
            (_entry(file.category, row, position), _slimmed(row))
            for position, row in enumerate(lines.rows(file.path, str(file.name)))
        ]
        for file in used
    }
    rows = [row for own in by_file.values() for row in own]
    known = [(entry, row) for entry, row in rows if entry is not None]
    style = _style_of(model, known)
    attempts = [(entry, _attempt(entry, row, style)) for entry, row in known]
    spellings = Counter(
        _spelling(entry, call) for entry, a in attempts for reply in a.replies() for call in reply.calls
    )
    underscored = spellings["underscores"] > spellings["dots"]

    notes = []
    if any(file.version < 4 for file in used):
        notes.append(
            "These files predate today's cases (BFCL v4). Some questions, tools and answers have changed since, "
            "so the figures can differ from those published then."
        )
    if len(known) < len(rows):
        notes.append(f"{len(rows) - len(known):,} replies are to cases that BFCL no longer has, and are left out.")
    if skipped:
        notes.append(f"Left out, as unsupported or superseded: {', '.join(skipped)}.")
    if empty := [file.name.name for file, own in by_file.items() if not own]:
        notes.append(f"Empty: {', '.join(empty)}.")
    if repeats := len(known) - len({entry.id for entry, _ in known}):
        notes.append(f"{repeats:,} lines repeat the id of an earlier one, and count as further rollouts.")
    if style.exceptions:
        notes.append(
            f"The replies are taken to be in {style.mode} mode, "
            f"though {style.exceptions:,} are written as in the other."
        )
    if style.calls_are_raw_text:
        notes.append("The calls were read from raw text by fceval, not by the harness's parser for this model.")
    return Recorded(
        model=model,
        attempts=[with_dots(e, a, offered_underscores=True) if underscored else a for e, a in attempts],
        notes=notes,
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class _Style:
    """How one model's replies are written."""

    mode: Mode
    calls_are_raw_text: bool = False  # native calls, stored as the text that the model wrote
    exceptions: int = 0  # replies that are written as in the other mode


def _style_of(model: str, rows: list[tuple[Entry, Row]]) -> _Style:
    for stated in ("native", "prompt"):
        if any(row.fields.get(_MODE) == stated for _, row in rows):
            return _Style(mode=stated)
    steps = [step for entry, row in rows for turn in _turns(entry, row) for step in turn]
    texts = [step.strip("`\n ") for step in steps if isinstance(step, str)]
    structured = sum(bool(step) and not isinstance(step, str) for step in steps)
    written = sum(bool(_WRITTEN_CALL.match(text)) for text in texts)
    # The harness keeps the raw text of some self-hosted models, and decodes it with a parser for each.
    if len(texts) == len(steps) and model.upper().endswith("-FC"):
        return _Style(mode="native", calls_are_raw_text=True)
    if len(texts) < len(steps) and structured >= written:
        return _Style(mode="native", exceptions=written)
    return _Style(mode="prompt", exceptions=structured)


def _slimmed(row: Row) -> Row:
    if "result" not in row.fields:
        raise row.error("'result' is missing; this should be a line of a BFCL result file")
    kept = (_MODE, "result", "latency", "input_token_count", "output_token_count")
    return Row(fields={name: row.fields[name] for name in kept if name in row.fields}, place=row.place)


def _entry(category: str, row: Row, position: int) -> Entry | None:
    """Older files have other prefixes, and the oldest only a number."""
    entries, written = catalog.entries(category), str(row.fields.get("id", row.fields.get("idx", position)))
    own_category = _todays_name(written.rpartition("_")[0])
    if own_category != category and own_category in catalog.CATEGORIES:
        raise row.error(f"{written} is not a case of {category}; give the file the name of its category")
    return entries.get(written) or entries.get(f"{category}_{written.rpartition('_')[2]}")


def _turns(entry: Entry, row: Row) -> list[list[Json]]:
    result = row.fields["result"]
    if entry.setting and isinstance(result, list):
        return [turn if isinstance(turn, list) else [turn] for turn in result]
    return [["" if result is None else result]]


def _measure(row: Row, name: str, turn: int, step: int) -> float | None:
    value = row.fields.get(name)
    for index in (turn, step):
        if isinstance(value, list):
            value = value[index] if index < len(value) else None
    return value if type(value) in (int, float) else None


def _attempt(entry: Entry, row: Row, style: _Style) -> Attempt:
    def reply(step: Json, turn_number: int, step_number: int) -> Reply:
        seconds = _measure(row, "latency", turn_number, step_number)
        tokens_in = _measure(row, "input_token_count", turn_number, step_number)
        tokens_out = _measure(row, "output_token_count", turn_number, step_number)
        usage = Usage(input=int(tokens_in), output=int(tokens_out or 0)) if tokens_in else None
        text, calls = (step, ()) if isinstance(step, str) else ("", _calls(step))
        if style.calls_are_raw_text:
            calls = read_calls(text, _tools_in_both_spellings(entry))
        return Reply(calls=calls, text=text, usage=usage, latency_ms=seconds * 1000 if seconds else None)

    turns = tuple(tuple(reply(step, t, s) for s, step in enumerate(turn)) for t, turn in enumerate(_turns(entry, row)))
    mode = "native" if any(reply.calls for turn in turns for reply in turn) else style.mode
    return Attempt(case_id=entry.id, rollout=0, mode="prompt" if entry.prompt_format else mode, turns=turns)


def _tools_in_both_spellings(entry: Entry) -> list[Tool]:
    """The harness offers some models the tools with underscores for dots, and others with the dots."""
    tools = convert.to_case(entry).offered_tools
    return [*(replace(tool, name=tool.name.replace(".", "_")) for tool in tools if "." in tool.name), *tools]


def _calls(step: Json) -> tuple[Call, ...]:
    def call(item: Json) -> Call:
        if isinstance(item, dict) and isinstance(item.get("name"), str) and "arguments" in item:
            return Call.read(item["name"], item["arguments"])
        if isinstance(item, dict) and len(item) == 1:
            return Call.read(*next(iter(item.items())))
        return Call(name="", arguments=json.dumps(item))

    return tuple(call(item) for item in (step if isinstance(step, list) else [step]) if item)


def _dotted(entry: Entry) -> dict[str, str]:
    """The tools whose names have dots, by the names that native mode offers them under."""
    names = [function["name"] for function in entry.functions]
    return {name.replace(".", "_"): name for name in names if name.replace(".", "_") not in names}


def _spelling(entry: Entry, call: Call) -> str:
    dotted = _dotted(entry)
    if call.name in dotted:
        return "underscores"
    return "dots" if call.name in dotted.values() else ""


def with_dots(entry: Entry, attempt: Attempt, *, offered_underscores: bool = False) -> Attempt:
    """Names with their dots back. If the model was offered underscores, a dot that it wrote is a slip."""
    dotted = _dotted(entry)

    def restored(call: Call) -> Call:
        if offered_underscores and call.name in dotted.values():
            return replace(call, slip="name not offered")
        return replace(call, name=dotted[call.name]) if call.name in dotted else call

    if not dotted or attempt.mode != "native":
        return attempt
    turns = tuple(tuple(replace(r, calls=tuple(map(restored, r.calls))) for r in turn) for turn in attempt.turns)
    return replace(attempt, turns=turns)


def write(model: str, attempts: Iterable[tuple[Entry, Attempt]]) -> Iterator[tuple[str, str]]:
    """The harness knows one reply to a case, so each further rollout gets a folder of its own."""
    name = re.sub(r"[^\w.-]+", "_", model).strip("._") or "model"
    for entry, attempt in attempts:
        group = next((g for g in _GROUP_FOLDERS[:3] if entry.category in catalog.GROUPS[g]), entry.category)
        record = _record(entry, attempt) | {_MODE: attempt.mode}
        folder = f"{name}_rollout_{attempt.rollout + 1}" if attempt.rollout else name
        yield f"{folder}/{group}/BFCL_v4_{entry.category}_result.json", json.dumps(record)


def _record(entry: Entry, attempt: Attempt) -> JsonObject:
    if attempt.error:
        return {"id": entry.id, "result": f"{ERROR_PREFIX}: {attempt.error}"}
    if attempt.reply.text.startswith(ERROR_PREFIX):
        return {"id": entry.id, "result": attempt.reply.text}
    offered = {name: alias for alias, name in _dotted(entry).items()}

    def written(call: Call) -> JsonObject:
        arguments = json.dumps(call.arguments) if call.readable else call.arguments
        if call.slip == "rejected by the server":  # what it wrote may be valid JSON, which the harness would accept
            arguments = f"Rejected by the server: {arguments}"
        name = call.name if call.slip == "name not offered" else offered.get(call.name, call.name)
        return {name: "" if call.slip == "blank arguments" else arguments}

    def fields(reply: Reply) -> JsonObject:
        is_text = not reply.calls and (attempt.mode == "prompt" or reply.text)
        return {
            "result": reply.text if is_text else list(map(written, reply.calls)),
            "input_token_count": reply.usage.input if reply.usage else 0,
            "output_token_count": reply.usage.output if reply.usage else 0,
            "latency": (reply.latency_ms or 0) / 1000,
        }

    last = fields(attempt.reply)
    if not entry.setting:
        return {"id": entry.id} | last
    turns = [[fields(reply) for reply in turn] for turn in attempt.turns]
    return {"id": entry.id} | {name: [[step[name] for step in turn] for turn in turns] for name in last}
