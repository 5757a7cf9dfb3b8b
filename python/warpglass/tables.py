"""Tables for terminals and spreadsheets, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Without control characters, which could drive a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def aligned(rows: Sequence[Sequence[str]], left_columns: int = 1) -> str:
    """The first columns are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * left_columns + [str.rjust] * len(widths)
    lines = ("  ".join(pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=False)) for row in rows)
    return "\n".join(printable(line.rstrip()) for line in lines)


def as_text(text: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(rows: Iterable[Sequence[str | float | None]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([as_text(printable(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return text.getvalue()
