"""Hooks the layers that `--layer` names in a program that knows nothing of torch_hook."""

import atexit
import fnmatch
import json
import os
import sys
import threading
import weakref

import torch

from torch_hook.backward import SUFFIX, capture_backward, next_node_number
from torch_hook.hooks import Hooks, around_every_forward
from torch_hook.library import Close, tracer
from torch_hook.wrapper import near_names

ROOT_NAME = "top_model"


class CallStack(threading.local):
    def __init__(self) -> None:
        self.frames: list[tuple[Close | None, int]] = []


class LayerFinder:
    """A module that is called from outside any other is a model: its submodules get the names that it gives them."""

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = patterns
        self._names: weakref.WeakKeyDictionary[torch.nn.Module, str] = weakref.WeakKeyDictionary()
        self._wanted: dict[str, bool] = {}
        self._stack = CallStack()

    def install(self) -> Hooks:
        return around_every_forward(self._enter, self._leave)

    def _name_model(self, model: torch.nn.Module) -> None:
        for path, module in model.named_modules():
            name = self._names[module] = path or ROOT_NAME
            for form in (name, name + SUFFIX):
                self._wanted[form] = any(fnmatch.fnmatchcase(form, pattern) for pattern in self._patterns)

    def _enter(self, module: torch.nn.Module, _input: object) -> None:
        if not self._stack.frames and module not in self._names:
            self._name_model(module)
        name = self._names.get(module)
        close = tracer().open(name) if name and self._wanted[name] else None
        self._stack.frames.append((close, next_node_number()))

    def _leave(self, module: torch.nn.Module, _input: object, output: object) -> None:
        close, first_node_number = self._stack.frames.pop()
        if close:
            close()
        name = self._names.get(module)
        if name and self._wanted[name + SUFFIX]:
            capture_backward(name, output, first_node_number)

    def report_misses(self) -> None:
        names = [name for name in self._wanted if not name.endswith(SUFFIX)]
        for pattern in self._patterns:
            if names and not fnmatch.filter(self._wanted, pattern):
                print(f"warpglass: no model has a module {pattern!r}{near_names(pattern, names)}", file=sys.stderr)


def hook_requested_layers() -> None:
    if patterns := json.loads(os.environ.get("WARPGLASS_CAPTURE") or "{}").get("layers"):
        finder = LayerFinder(patterns)
        finder.install()
        atexit.register(finder.report_misses)
