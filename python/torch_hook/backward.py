"""Captures the backward pass of one forward call.

The autograd nodes that the call made are hooked themselves. A module's backward hooks would end too early when its
inputs need no gradient, and forbid changing its output in place.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from torch_hook.library import Close, tracer

SUFFIX = ".backward"

_calls: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))


def next_node_number() -> int:
    """Autograd numbers a thread's nodes in order of creation."""
    return int(torch.autograd._get_sequence_nr())


def capture_backward(name: str, output: object, first_node_number: int) -> None:
    nodes = _nodes_behind(output, range(first_node_number, next_node_number()))
    if nodes:
        call = next(_calls[name])
        for node in nodes:
            _hook_node(node, name + SUFFIX, call)


def _tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors_in(item)


def _nodes_behind(output: object, numbers: range) -> set[Any]:
    found = set()
    waiting = [tensor.grad_fn for tensor in _tensors_in(output)]
    while waiting:
        node = waiting.pop()
        if node is not None and node not in found and node._sequence_nr() in numbers:
            found.add(node)
            waiting.extend(earlier for earlier, _ in node.next_functions)
    return found


def _hook_node(node: Any, name: str, call: int) -> None:
    closers: list[Close] = []
    node.register_prehook(lambda _: closers.append(tracer().open(name, call)))
    node.register_hook(lambda _inputs, _outputs: closers.pop()())
