"""Kernel names, which each tool spells in its own way."""

import ctypes
import functools
import re

# Kernels that are a frame around the operation that a template argument names: PyTorch's, and CUTLASS's.
_GENERIC = re.compile(r".*elementwise_kernel.*|reduce_kernel|multi_tensor_apply_kernel|Kernel2?|device_kernel")
# Template arguments that name no operation: types, constants, and what only wraps or feeds a functor.
_NO_OPERATION = re.compile(
    r"true|false|void|bool|char|short|int|long|signed|unsigned|float|double|const|Half|BFloat16|Float8.*|complex|array"
    r"|gpu_kernel_impl.*|gpu_index_kernel|[AB]UnaryFunctor|BinaryFunctor|ReduceOp|func_wrapper_t|.*TensorListMetadata"
    r"|.*TensorListScalarListMetadata|(Unary|Binary|Pointwise)Op.*Functor|__half|__nv_bfloat16"
)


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


def _functor(name: str) -> str:
    arguments = demangle(name).replace("(anonymous namespace)", "").partition("<")[2]
    removed = 1
    while removed:
        arguments, removed = re.subn(r"\([^()]*\)", " ", arguments)
    unqualified = re.findall(r"\b[A-Za-z_]\w*\b(?!::)", arguments)
    return next((word for word in unqualified if not _NO_OPERATION.fullmatch(word)), "")


@functools.cache
def name_with_functor(name: str) -> str:
    """The plain name, and for a generic kernel what it applies: `vectorized_elementwise_kernel<silu_kernel>`."""
    plain = plain_name(name)
    functor = _functor(name) if _GENERIC.fullmatch(plain) else ""
    return f"{plain}<{functor}>" if functor else plain
