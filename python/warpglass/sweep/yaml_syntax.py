"""Parses YAML text within the limits on inputs, and names the slip behind a syntax error."""

import re
from pathlib import Path
from typing import Any

import yaml

from warpglass.errors import InputError
from warpglass.limits import DEEPEST_NESTING
from warpglass.tables import printable

_MOST_REPEATED_VALUES = 1_000_000
_TOO_DEEP = f"it is nested more than {DEEPEST_NESTING} deep"
_SECOND_DOCUMENT = "a second YAML document starts here, and a file holds only one; remove the '---' or '...' above"
# By the start of the parser's complaint.
_CAUSES = {
    "found character '\\t'": "a tab stands where YAML takes only spaces",
    "found character": "a value that starts with @, % or ` needs quotes",
    "found undefined alias": "* starts an alias, and none has this name; a wildcard needs quotes",
    "expected alphabetic or numeric": "a value that starts with * or & needs quotes",
    "found unknown escape": "a backslash between double quotes starts an escape; use single quotes",
    "found unexpected end of stream": "a quote is not closed",
    "expected ',' or ']'": "a [ is not closed, or a comma is missing",
    "expected ',' or '}'": "a { is not closed, or a comma is missing",
    "expected '<document start>'": "this lies outside the first document: check the indentation, and any '...' above",
    "expected <block end>": "the indentation differs from that of the lines above, or text follows a closing quote",
    "mapping values are not": "this is indented too far, a key above lacks its colon, or ': ' needs quotes",
    "sequence entries are not": "a list's items start on the line below their key",
    "could not find expected ':'": "a key lacks its colon",
}


def slip_in(line: str) -> str:
    """What is wrong with text that was nearly a `key: value` or a `- item`, or nothing."""
    line = re.sub(r"^\s*(- +)*", "", line)
    if match := re.match(r"([A-Za-z_][\w.-]*):(?!//)(\S+)", line):
        return f"a space is missing after the colon in '{match[0]:.60}'"
    if match := re.match(r"([A-Za-z_][\w.-]*) *[=\uff1a]", line):
        return f"'{match[0]:.60}' must be written '{match[1]:.60}: ', with a plain colon and a space"
    if match := re.match(r"-[^\s-]\S*", line):
        return f"a space is missing after the dash in '{match[0]:.60}'"
    return ""


class _Refusal(Exception):
    def __init__(self, mark: Any, reason: str) -> None:
        self.line, self.reason = mark.line + 1, reason


class _BoundedLoader(yaml.SafeLoader):
    """An alias counts as all that it stands for, since a few lines of them can stand for billions of values."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._repeated = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}  # levels and values, of the nodes that are finished

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        opens = isinstance(event, yaml.CollectionStartEvent)
        self._depth += opens
        if self._depth > DEEPEST_NESTING:
            raise _Refusal(event.start_mark, _TOO_DEEP)
        node: Any = super().compose_node(parent, index)
        self._depth -= opens
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(node, event)
        elif opens:
            parts = node.value if isinstance(node, yaml.SequenceNode) else [x for pair in node.value for x in pair]
            levels, values = zip((0, 1), *(self._extents[part] for part in parts), strict=True)
            self._extents[node] = max(levels) + 1, sum(values)
        else:
            self._extents[node] = 0, 1
        return node

    def _count_alias(self, node: yaml.Node, event: yaml.AliasEvent) -> None:
        if node not in self._extents:
            raise _Refusal(event.start_mark, f"the alias *{event.anchor} is used inside what it stands for")
        levels, values = self._extents[node]
        self._repeated += values
        if self._depth + levels > DEEPEST_NESTING:
            raise _Refusal(event.start_mark, _TOO_DEEP)
        if self._repeated > _MOST_REPEATED_VALUES:
            raise _Refusal(event.start_mark, f"its aliases repeat more than {_MOST_REPEATED_VALUES:,} values")


def _explained(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    """The line to blame, and the cause."""
    problem, lines = error.problem or "", text.splitlines()
    line = error.problem_mark.line if error.problem_mark else 0
    opened = error.context_mark.line if error.context_mark else line
    suspects = []
    if problem.startswith("could not find expected ':'"):
        line, suspects = opened, [opened]
    elif problem.startswith(("mapping values are not", "expected <block end>", "expected '<document start>'")):
        # The slip made its line a value, and the parser stumbles over the next one.
        filled = [at for at, above in enumerate(lines[:line]) if above.partition("#")[0].strip()]
        suspects = [line, *filled[-1:]]
    for suspect in suspects:
        if suspect < len(lines) and (slip := slip_in(lines[suspect])):
            return suspect + 1, slip
    context = f", {error.context}, from line {opened + 1}" if error.context and opened != line else ""
    cause = next((cause for start, cause in _CAUSES.items() if problem.startswith(start)), "")
    return line + 1, f"{cause} ({problem}{context})" if cause else problem + context


def _only_document(text: str) -> yaml.Node | None:
    """An empty one, as after a last '---', does not count."""
    found = None
    for node in yaml.compose_all(text, _BoundedLoader):
        if node.value != "":
            if found:
                raise _Refusal(node.start_mark, _SECOND_DOCUMENT)
            found = node
    return found


def parse_yaml(text: str, path: Path) -> yaml.Node:
    try:
        if node := _only_document(text):
            return node
        line, reason = 1, "the file is empty"
    except _Refusal as refusal:
        line, reason = refusal.line, refusal.reason
    except yaml.MarkedYAMLError as error:
        line, cause = _explained(error, text)
        reason = f"not valid YAML: {cause}"
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        reason = f"not valid YAML: it holds the control character U+{ord(text[error.position]):04X}"
    except (OverflowError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: an escape or a version number is out of range") from error
    raise InputError(printable(f"{path}:{line}: {reason}"))
