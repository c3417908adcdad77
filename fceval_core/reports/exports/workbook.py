"""An xlsx workbook that is written whole or not at all."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO


@contextmanager
def workbook(file: BinaryIO) -> Iterator[Any]:
    """It is zipped in memory, since a zip file that has met a full disk fails again when it is garbage-collected."""
    import xlsxwriter

    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="fceval-") as scratch:  # for its rows, which the library leaves on failure
        try:
            with xlsxwriter.Workbook(zipped, {"constant_memory": True, "tmpdir": scratch}) as book:
                yield book
        except xlsxwriter.exceptions.FileCreateError as wrapper:
            raise wrapper.args[0] from None
    file.write(zipped.getvalue())


def not_rich_text(cell: str) -> str:
    """Some versions of the library write a cell that looks like rich text as raw XML. A space prevents that."""
    return f"{cell} " if cell.startswith("<r>") and cell.endswith("</r>") else cell
