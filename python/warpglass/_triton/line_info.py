"""Keeps each load and store on the source line that it came from.

Triton writes them as inline PTX. The LLVM of Triton 3.9 counts one more source line for each line of such PTX, so a
load that is preceded by four moves is said to come from four lines further down.
"""

import re
from typing import Any

from triton.backends.nvidia.compiler import CUDABackend

_INLINE_PTX = re.compile(r"// begin inline asm\n.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"^\s*\.loc\s.*\n", re.MULTILINE)
_make_ptx = CUDABackend.make_ptx


def _make_ptx_with_true_lines(*arguments: Any, **named: Any) -> str:
    return _INLINE_PTX.sub(lambda block: _LOCATION.sub("", block[0]), _make_ptx(*arguments, **named))


def install() -> None:
    CUDABackend.make_ptx = _make_ptx_with_true_lines
