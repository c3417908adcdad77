"""Rows through the `datasets` library: a hub data set, or a file or folder on disk."""

import glob
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from fceval_core.errors import FcevalError, first_line, unknown
from fceval_core.jsontext import JsonObject
from fceval_core.providers import keys
from fceval_core.readers.containers import detect, hub_cache
from fceval_core.readers.containers.rows import Row, from_arrow
from fceval_core.readers.containers.sheets import IsHeader

_LOSSLESS = ("string", "large_string", "int64", "int32", "bool")


class UnavailableError(FcevalError):
    def __init__(self, source: str, cause: str) -> None:
        super().__init__(
            f"The data set {source} could not be loaded ({cause}); check its name and the network, "
            "and if it is gated or private, set HF_TOKEN to a token that has access."
        )
        self.cause = cause


def rows(
    source: str,
    is_header: IsHeader,
    note: Callable[[str], None],
    *,
    split: str | None = None,
    config: str | None = None,
) -> Iterable[Row]:
    path = Path(source).expanduser()
    if not path.exists() and (source.count("/") > 1 or path.suffix in (".json", ".jsonl", ".gz", ".parquet")):
        raise FcevalError(f"There is no file {source}; give a path, or a hub id such as OWNER/NAME.")
    if path.is_file() and path.suffix not in (".json", ".jsonl", ".gz", ".parquet"):
        return detect.rows(path, source, is_header)
    import datasets

    datasets.disable_progress_bars()
    for library in ("datasets", "huggingface_hub"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    where: JsonObject = {"path": source, "name": config, "token": keys.lookup("HF_TOKEN")}
    if path.is_file():
        where = {"path": "parquet" if path.suffix == ".parquet" else "json", "data_files": glob.escape(str(path))}
    try:
        splits = datasets.load_dataset(**where)
    except Exception as error:  # datasets and the hub client raise many unrelated types
        if where["path"] == "json":
            return detect.rows(path, source, is_header)  # which reads other encodings, and can name a faulty line
        raise UnavailableError(source, _cause(error)) from error
    if split is not None and split not in splits:
        raise unknown("split", split, map(str, splits))
    split = split or next((name for name in ("test", "validation", "train") if name in splits), next(iter(splits)))
    table = splits[split]
    kind = table.info.builder_name
    if kind != "csv" and all(getattr(feature, "dtype", None) in _LOSSLESS for feature in table.features.values()):
        return _table_rows(table, source)
    if kind not in ("json", "csv"):
        return (Row(fields=from_arrow(row.fields), place=row.place) for row in _table_rows(table, source))
    # On the way into Arrow, numbers are rounded, dates parsed and 007 turned into 7, so read the files.
    if files := _original_files(where, table, source):
        return (row for file in files for row in detect.rows(file, file.name, is_header))
    note(
        f"The hub is out of reach and the files of {source} are no longer cached, so it was read from a converted "
        "copy, in which numbers, dates and nulls may have changed. Load it once with the network to get the originals."
    )
    return (Row(fields=from_arrow(record), place=f"{source}, row {number}") for number, record in enumerate(table, 1))


def _table_rows(table: Any, source: str) -> Iterator[Row]:
    records = (record for batch in table.with_format("arrow").iter(2000) for record in batch.to_pylist())
    return (Row(fields=record, place=f"{source}, row {number}") for number, record in enumerate(records, 1))


def _original_files(where: JsonObject, table: Any, source: str) -> list[Path] | None:
    import datasets

    try:
        by_split = datasets.load_dataset_builder(**where).config.data_files
        if by_split is None:  # the hub is out of reach, and `table` came from the cache
            return hub_cache.original_files(source, table)
        downloader = datasets.DownloadManager(download_config=datasets.DownloadConfig(token=where.get("token")))
        return [Path(path) for path in downloader.download([str(file) for file in by_split[str(table.split)]])]
    except Exception as error:
        raise UnavailableError(source, _cause(error)) from error


def _cause(error: Exception) -> str:
    text = str(error).lower()
    if isinstance(error, ConnectionError) or "couldn't reach" in text or "offline" in text:
        return "the hub is out of reach"
    if any(
        sign in text for sign in ("gated", "401", "403", "404", "cannot be accessed", "couldn't find any data file")
    ):
        return "the hub does not have it, or refused access to it"
    return first_line(error, 160)
