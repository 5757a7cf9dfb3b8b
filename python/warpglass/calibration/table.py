"""Reads a CSV file as tools and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_text

_SPACERS = re.compile(r"[\s']")
_NUMBER = {
    ".": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_MISSING = {"", "n/a", "na", "#n/a", "nan", "null", "-"}


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name in lower case, with _ for a space


class Table:
    """The rows under the first line that `is_header` accepts. `expected` describes that line to the user."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool], expected: str) -> None:
        self.path = path
        lines = io.StringIO(read_text(path).replace("\0", ""), newline=None).readlines()
        start, self.delimiter, self.columns = _find_header(lines, is_header) or (-1, "", [])
        if start < 0:
            raise InputError(f"{path}: found no header line of {expected}")
        if repeated := {name for name in self.columns if name and self.columns.count(name) > 1}:
            raise InputError(f"{path}:{start + 1}: the column '{min(repeated)}' appears twice")
        self.rows: list[Row] = []
        cells: list[str] = []
        reader = csv.reader(lines[start + 1 :], delimiter=self.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                self._add(start + 1 + reader.line_num, [cell.strip() for cell in cells])
        except csv.Error as error:
            raise InputError(f"{path}:{start + 1 + reader.line_num}: {error}") from error
        # A file that ends within a row may end within a number.
        is_open = self.rows and self.rows[-1].line == len(lines) and not lines[-1].endswith("\n")
        if is_open and (lines[-1].count('"') % 2 or len(cells) < len(self.columns)):
            raise self.error(self.rows[-1], "the file ends in the middle of this row")
        self._decimal_marks = self._possible_decimal_marks()

    def _add(self, line: int, cells: list[str]) -> None:
        # Notes, and what a program prints between the rows, fill one cell at most.
        is_note = not any(cells[1:]) or cells[0].startswith(("==", "#"))
        if is_note or list(map(_column_name, cells)) == self.columns:
            return
        if any(cells[len(self.columns) :]):
            raise InputError(f"{self.path}:{line}: {len(cells)} values under {len(self.columns)} columns")
        self.rows.append(Row(line, dict(zip(self.columns, cells + [""] * len(self.columns), strict=False))))

    def _possible_decimal_marks(self) -> str:
        """Those that fit every number of the file. Nsight Compute itself follows the locale."""
        cells = {
            (column, _SPACERS.sub("", text))
            for row in self.rows
            for column, text in row.cells.items()
            if "__" in column or column in ("cycles", "metric_value")
        }
        numbers = [(column, text) for column, text in cells if any(form.fullmatch(text) for form in _NUMBER.values())]
        marks = "".join(mark for mark, form in _NUMBER.items() if all(form.fullmatch(text) for _, text in numbers))
        # Commas between the cells suggest decimal points, but not so strongly that 133.636 cycles can be believed.
        has_dotted_count = any("." in text and not column.endswith(".avg") for column, text in numbers)
        return "." if len(marks) == 2 and self.delimiter == "," and not has_dotted_count else marks or ".,"

    def number(self, row: Row, column: str) -> float | None:
        """None for a cell that is empty or says that there is no value."""
        cell = row.cells.get(column, "")
        text = _SPACERS.sub("", cell)
        if text.lower() in _MISSING:
            return None
        readings = {
            float(text.replace("," if mark == "." else ".", "").replace(",", "."))
            for mark in self._decimal_marks
            if _NUMBER[mark].fullmatch(text)
        }
        if len(readings) > 1:
            raise self.error(row, f"'{cell}' could hold a decimal or a thousands mark; save it without the latter")
        if not readings or not math.isfinite(min(readings)):
            raise self.error(row, f"'{cell}' under '{column}' is not a number")
        return readings.pop()

    def error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}:{row.line}: {message}")


def _column_name(title: str) -> str:
    return title.strip().lower().replace(" ", "_")


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str, list[str]] | None:
    for index, line in enumerate(lines):
        for delimiter in ",;\t|":
            if delimiter in line and len(line) < csv.field_size_limit():
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                names = list(map(_column_name, cells))
                if is_header(names):
                    return index, delimiter, names
    return None
