"""YAML whose values remember their lines. Scalars stay text, so a name such as `no` or `010` is what it says."""

import difflib
import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import yaml

from warpglass.errors import InputError
from warpglass.files import read_text
from warpglass.sweep.yaml_syntax import parse_yaml, slip_in
from warpglass.tables import printable

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def suggestion(mistyped: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(mistyped, list(known), 1)
    return f"; did you mean '{nearest[0]}'?" if nearest else f"; there are: {', '.join(list(known)[:20]) or 'none'}"


@dataclass(frozen=True)
class Value:
    path: Path
    node: yaml.Node
    key: str

    def error(self, message: str) -> InputError:
        return InputError(printable(f"{self.path}:{self.node.start_mark.line + 1}: {message}"))

    @property
    def is_map(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        return not self.node.value or self.node.tag.endswith(":null")

    @property
    def slip(self) -> str:
        """To end a message with, if a typing slip has made plain text of a map or a list."""
        is_plain = isinstance(self.node, yaml.ScalarNode) and not self.node.style
        return f"; {slip}" if is_plain and (slip := slip_in(self.node.value)) else ""

    def text(self) -> str:
        if self.is_map or self.is_list or self.is_empty or re.search("[\0\ud800-\udfff]", self.node.value):
            raise self.error(f"{self.key} needs one value")
        return str(self.node.value)

    def flag(self) -> bool:
        if self.text().lower() not in _FLAGS:
            raise self.error(f"{self.key} is '{self.text()}', but must be true or false")
        return _FLAGS[self.text().lower()]

    def count(self, most: int) -> int:
        if not re.fullmatch(r"\d{1,18}", self.text()) or not 1 <= int(self.text()) <= most:
            raise self.error(f"{self.key} is '{self.text()}', but must be a whole number from 1 to {most}")
        return int(self.text())

    def items(self) -> list["Value"]:
        """One value is a list of one."""
        if self.is_empty:
            raise self.error(f"{self.key} is empty")
        if not self.is_list:
            return [self]
        self._refuse_commas_in_numbers()
        return [Value(self.path, node, self.key) for node in self.node.value]

    def _refuse_commas_in_numbers(self) -> None:
        """YAML reads [1,310, 2,619] as four numbers. Uneven spacing or a leading zero gives such commas away."""
        pairs = list(itertools.pairwise(self.node.value))
        tight = [(a, b) for a, b in pairs if a.end_mark.index + 1 == b.start_mark.index]
        for a, b in tight:
            text = f"{a.value},{b.value}"
            if re.fullmatch(r"\d+,\d+(\.\d+)?" if len(tight) < len(pairs) else r"\d+,0\d+", text):
                raise Value(self.path, a, self.key).error(
                    f"'{text}' could be one number or two; drop the comma, write a point, or put a space after it"
                )

    def entries(self, known: Collection[str] | None = None) -> dict[str, "Value"]:
        if not self.is_map and not self.is_empty:
            raise self.error(f"{self.key} needs 'key: value' lines{self.slip}")
        entries: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        for key_node, node in self.node.value if self.is_map else ():
            key = Value(self.path, key_node, "a key")
            if key.text() == "<<":
                for other in Value(self.path, node, self.key).items():
                    merged = other.entries(known) | merged
            elif node.value == "" and ":" in key.text() and key.slip:
                raise key.error(f"'{key.text()}' has no value{key.slip}")
            elif key.text() in entries:
                raise key.error(f"'{key.text()}' is given twice")
            elif known is not None and key.text() not in known:
                raise key.error(f"unknown key '{key.text()}'{key.slip or suggestion(key.text(), known)}")
            else:
                entries[key.text()] = Value(self.path, node, key.text())
        return merged | entries


def read_yaml(path: Path) -> Value:
    # Text pasted from a page has no-break spaces where YAML needs plain ones.
    text = re.sub(r"(?m)(^|(?<=[:,-]))[ \xa0]+", lambda spaces: " " * len(spaces[0]), read_text(path))
    return Value(path, parse_yaml(text, path), "the file")
