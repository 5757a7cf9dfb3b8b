"""Kernel names, which each tool spells in its own way. src/base/kernel_names.h explains each form."""

import functools

from warpglass.native_calls import call


@functools.cache
def _forms(name: str) -> list[str]:
    return list(call("kernel_names", name))


def demangle(name: str) -> str:
    return _forms(name)[0]


def plain_name(name: str) -> str:
    return _forms(name)[1]


def name_with_functor(name: str) -> str:
    return _forms(name)[2]
