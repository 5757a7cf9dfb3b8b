"""Parses JSON within the limit on nesting."""

import itertools
import json
from pathlib import Path
from typing import Any

from warpglass.errors import InputError
from warpglass.files import read_bytes
from warpglass.limits import DEEPEST_NESTING

_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in b'[]{}"')


def _is_too_deep(text: str) -> bool:
    marks = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _OTHER_BYTES)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return DEEPEST_NESTING + 1 in itertools.accumulate(map(_STEPS.__getitem__, outside_strings))


def parse_json(text: str, source: object) -> Any:
    if _is_too_deep(text):
        raise InputError(f"{source} is nested more than {DEEPEST_NESTING} deep")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg if text.strip() else "the file is empty"
        raise InputError(f"{source}:{error.lineno}: not valid JSON: {cause}") from error
    except ValueError as error:
        raise InputError(f"{source}: not valid JSON: a number has too many digits") from error


def read_json(path: Path) -> Any:
    data = read_bytes(path)
    return parse_json(data.decode(json.detect_encoding(data), "replace"), path)
