"""The types of a kernel's parameters. A cubin holds only their sizes, so they come from its name or its source."""

import re
from dataclasses import dataclass

_QUALIFIERS = {"const", "volatile", "__restrict__", "__restrict", "restrict", "__grid_constant__", "signed"}
_DTYPES = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "__half": "float16",
    "nv_bfloat16": "bfloat16",
    "__nv_bfloat16": "bfloat16",
    "bool": "bool",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "long long": "int64",
    "size_t": "uint64",
    "unsigned": "uint32",
    **{f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
_DTYPES |= {f"unsigned {name}": f"u{_DTYPES[name]}" for name in ("char", "short", "int", "long", "long long")}


@dataclass(frozen=True)
class ParameterType:
    """`dtype` is NumPy's name for the value, or for what a pointer points to; it is empty if unknown."""

    text: str = ""
    dtype: str = ""
    is_pointer: bool = False


def split_name(demangled: str) -> tuple[str, str | None]:
    """A kernel's name with its template arguments, and its parameters if the name holds them."""
    depth = 0
    for position in reversed(range(len(demangled) if demangled.endswith(")") else 0)):
        depth += {")": 1, "(": -1}.get(demangled[position], 0)
        if depth == 0:
            return demangled[:position].removeprefix("void "), demangled[position + 1 : -1]
    return demangled, None


def parse_parameters(text: str) -> list[ParameterType]:
    declarations, depth = [""], 0
    for character in text:
        depth += (character in "<([") - (character in ">)]")
        if character == "," and depth == 0:
            declarations.append("")
        else:
            declarations[-1] += character
    return [_parse_declaration(" ".join(text.split())) for text in declarations if text.strip() not in ("", "void")]


def _parse_declaration(text: str) -> ParameterType:
    if re.search(r"[<(\[]", text):
        return ParameterType(text)
    words = [
        word for word in re.findall(r"\w+", text.partition("*")[0].replace("std::", "")) if word not in _QUALIFIERS
    ]
    dtype = _DTYPES.get(" ".join(words)) or _DTYPES.get(" ".join(words[:-1]), "")
    return ParameterType(text, dtype if text.count("*") < 2 else "", "*" in text)


def types_in_cuda(source: str, name: str) -> list[ParameterType]:
    """For a kernel declared extern "C"; empty if macros hide the declaration."""
    code = re.sub(r"//[^\n]*|/\*.*?\*/", " ", source, flags=re.DOTALL)
    found = re.search(rf"__global__[^;{{]*?\b{re.escape(name)}\s*\(([^()#]*)\)\s*\{{", code)
    return parse_parameters(found[1]) if found else []


def types_in_ptx(source: str, name: str) -> list[ParameterType]:
    """Only floats and 32-bit integers: a 64-bit integer may be a pointer, and .b32 anything."""
    found = re.search(rf"\.entry\s+{re.escape(name)}\s*\(([^()]*)\)", re.sub(r"//[^\n]*", "", source))
    known = {".f32": "float32", ".f64": "float64", ".u32": "uint32", ".s32": "int32"}
    declarations = [text.split() for text in found[1].split(",")] if found else []
    return [
        ParameterType(" ".join(words), "" if "[" in words[-1] else next((known[w] for w in words if w in known), ""))
        for words in declarations
        if words
    ]
