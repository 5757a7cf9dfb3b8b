"""Kernel names, which each tool spells in its own way."""

import ctypes
import functools
import re


@functools.cache
def demangle(name: str) -> str:
    if not name.startswith("_Z"):
        return name
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    pointer = function(name.encode(errors="replace"), None, None, None)
    if not pointer:
        return name
    text = ctypes.string_at(pointer).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(pointer))
    return text


def plain_name(name: str) -> str:
    """Without return type, namespaces, template arguments and parameters: the part on which all tools agree."""
    outside, depth = "", 0
    for letter in demangle(name):
        depth += letter in "<(["
        if depth == 0:
            outside += letter
        depth -= letter in ">)]" and depth > 0
    return re.split(r"[: ]", outside.strip())[-1] or name
