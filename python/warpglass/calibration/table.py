"""Reads a CSV file as tools and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.calibration.nsight_metrics import unit_scale
from warpglass.errors import InputError
from warpglass.limits import LARGEST_FIGURE

_DELIMITERS = ",;\t|"
_UNIT = re.compile(r"\[((?:(?!__)[^][])*)\]\s*$")  # of a title such as "Duration [us]"
_INSTANCES = re.compile(r"(?<=\d) ?(\{\d+\}|\([^()]*\))$")  # their number or their values, behind their sum
_NUMBER_COLUMNS = ("cycles", "metric_value", "minimum", "maximum", "average")
_SPACERS = re.compile(r"[\s']")
_NUMBER = {
    ".": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_MISSING = {"", "n/a", "na", "#n/a", "nan", "null", "-"}


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by column name in lower case, with _ for a space and without its unit
    lines: dict[str, int] = field(default_factory=dict)  # by column, if the row runs down the file


class Table:
    """The rows under the first line that `is_header` accepts. `expected` describes that line to the user.

    The header may also be the first column, with a row's values in each further one.
    """

    def __init__(self, text: str, path: Path, is_header: Callable[[list[str]], bool], expected: str) -> None:
        self.path = path
        self.rows: list[Row] = []
        lines = io.StringIO(text.replace("\0", ""), newline=None).readlines()
        if found := _find_header(lines, is_header):
            start, self.delimiter, titles = found
            self._set_columns(titles, start + 1)
            self._read_rows(lines, start + 1)
        elif delimiter := _delimiter_after_header_column(lines, is_header):
            self.delimiter = delimiter
            self._read_transposed(lines)
        else:
            raise InputError(f"{path}: found no header line of {expected}")
        self._decimal_marks = self._possible_decimal_marks()

    def _set_columns(self, titles: list[str], line: int) -> None:
        self.columns = list(map(column_name, titles))
        self.units = {column_name(title): unit[1] for title in titles if (unit := _UNIT.search(title))}
        if repeated := [name for name, count in Counter(self.columns).items() if name and count > 1]:
            raise InputError(f"{self.path}:{line}: the column '{min(repeated)}' appears twice")

    def _records(self, lines: list[str], start: int) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines[start:], delimiter=self.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                yield start + reader.line_num, [cell.strip() for cell in cells]
        except csv.Error as error:
            raise InputError(f"{self.path}:{start + reader.line_num}: {error}") from error

    def _read_rows(self, lines: list[str], start: int) -> None:
        widths = []
        for line, cells in self._records(lines, start):
            self._add(line, cells)
            widths.append(len(cells))
        # A file that ends within a row may end within a number. Whole rows may lack the columns of advice.
        if self.rows and self.rows[-1].line == len(lines) and not lines[-1].endswith("\n"):
            whole = self.columns.index("rule_name") if "rule_name" in self.columns else len(self.columns)
            if lines[-1].count('"') % 2 or widths[-1] < whole:
                raise self.error(self.rows[-1], "the file ends in the middle of this row")

    def _read_transposed(self, lines: list[str]) -> None:
        records = [(line, cells) for line, cells in self._records(lines, 0) if any(cells[1:]) and cells[0]]
        if lines[-1].count('"') % 2:
            raise InputError(f"{self.path}:{len(lines)}: the file ends in the middle of this row")
        self._set_columns([cells[0] for _, cells in records], 1)
        line_of = {column: line for column, (line, _) in zip(self.columns, records, strict=True)}
        values = {
            column: _without_empty_end(cells[1:]) for column, (_, cells) in zip(self.columns, records, strict=True)
        }
        count = len(values.get("id") or values.get("function_name") or values.get("kernel_name") or [""])
        for column, cells in values.items():
            if count == 1:
                cells[:] = [self.delimiter.join(cells)]  # all that follows the name, with or without quotes
            elif len(cells) > count:
                raise InputError(f"{self.path}:{line_of[column]}: {len(cells)} values for {count} launches")
        for at in range(count):
            self.rows.append(Row(1, {column: "".join(cells[at : at + 1]) for column, cells in values.items()}, line_of))

    def _add(self, line: int, cells: list[str]) -> None:
        # Notes, and what a program prints between the rows, fill one cell at most.
        is_note = not any(cells[1:]) or cells[0].startswith(("==", "#"))
        if is_note or list(map(column_name, cells)) == self.columns:
            return
        if any(cells[len(self.columns) :]):
            raise InputError(f"{self.path}:{line}: {len(cells)} values under {len(self.columns)} columns")
        self.rows.append(Row(line, dict(zip(self.columns, cells + [""] * len(self.columns), strict=False))))

    def _possible_decimal_marks(self) -> str:
        """Those that fit every number of the file. Nsight Compute itself follows the locale."""
        columns = [
            x for x in self.columns if "__" in x or x in _NUMBER_COLUMNS or (x in self.units and "size" not in x)
        ]
        cells = {(column, _digits(row.cells[column])) for row in self.rows for column in columns}
        numbers = [(column, text) for column, text in cells if any(form.fullmatch(text) for form in _NUMBER.values())]
        marks = "".join(mark for mark, form in _NUMBER.items() if all(form.fullmatch(text) for _, text in numbers))
        # Commas between the cells suggest decimal points, but not so strongly that 133.636 cycles can be believed.
        has_dotted_count = any("." in text and self._is_whole(column) for column, text in numbers)
        return "." if len(marks) == 2 and self.delimiter == "," and not has_dotted_count else marks or ".,"

    def _is_whole(self, column: str) -> bool:
        unit = self.units.get(column, "")
        return not (column.endswith(".avg") or unit_scale(unit) > 1 or "%" in unit or "/" in unit)

    def number(self, row: Row, column: str) -> float | None:
        """None for a cell that is empty or says that there is no value."""
        cell = row.cells.get(column, "")
        text = _digits(cell)
        if text.lower() in _MISSING:
            return None
        readings = {
            float(text.replace("," if mark == "." else ".", "").replace(",", "."))
            for mark in self._decimal_marks
            if _NUMBER[mark].fullmatch(text)
        }
        if len(readings) > 1:
            raise self.error(
                row, f"'{cell}' could hold a decimal or a thousands mark; save it without the latter", column
            )
        if not readings or abs(min(readings)) > LARGEST_FIGURE:
            raise self.error(row, f"'{cell}' under '{column}' is not a number", column)
        return readings.pop()

    def error(self, row: Row, message: str, column: str = "") -> InputError:
        return InputError(f"{self.path}:{row.lines.get(column, row.line)}: {message}")


def column_name(title: str) -> str:
    return "_".join(_UNIT.sub("", title).lower().split())


def _digits(cell: str) -> str:
    return _SPACERS.sub("", _INSTANCES.sub("", cell))


def _without_empty_end(cells: list[str]) -> list[str]:
    return cells[: max(at for at, cell in enumerate(cells, 1) if cell)]


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter in line else []
    except csv.Error:
        return []


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str, list[str]] | None:
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if (titles := _cells(line, delimiter)) and is_header(list(map(column_name, titles))):
                return index, delimiter, titles
    return None


def _delimiter_after_header_column(lines: list[str], is_header: Callable[[list[str]], bool]) -> str:
    for delimiter in _DELIMITERS:
        if is_header([column_name(cells[0]) for line in lines if (cells := _cells(line, delimiter))]):
            return delimiter
    return ""
