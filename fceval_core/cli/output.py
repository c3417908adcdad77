"""Results go to standard output; everything else goes to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence

from fceval_core import jsontext
from fceval_core.jsontext import JsonObject

GATE_FAILED, BAD_INPUT, STOPPED = 1, 2, 3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Text from a model or a file must not be able to drive the terminal."""
    return _CONTROL.sub("\ufffd", jsontext.printable(text))


def tell(message: str) -> None:
    print(plain(message), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    tell(f"Error: {message}")


def emit(record: JsonObject) -> None:
    print(jsontext.dumps(record))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Aligned columns, never cut or wrapped, so that ids can be copied. The first `left` are text."""
    lines = [[" ".join(plain(cell).split()) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        cells = [cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(line)]
        print("  ".join(cells).rstrip().encode(encoding, "replace").decode(encoding))
