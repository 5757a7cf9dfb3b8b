"""Python runs this at start-up when `warpglass capture` or `run` has put its folder on PYTHONPATH.

It waits for `import torch` or `import triton`. Any Python that the command starts runs it, so it also suits versions
older than Warpglass needs.
"""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType

FOLDER = os.path.dirname(os.path.abspath(__file__))


def load(spec: importlib.machinery.ModuleSpec | None) -> None:
    if spec is not None and spec.loader is not None:
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def hook_torch() -> None:
    settings = json.loads(os.environ.get("WARPGLASS_CAPTURE") or "{}")
    if settings.get("layers"):
        importlib.import_module("torch_hook")  # which hooks the layers
    if settings.get("names_operators"):
        try:
            # Not as a part of torch_hook, since importing that switches capturing off.
            load(importlib.machinery.PathFinder.find_spec("warpglass_labels", [FOLDER]))
            sys.modules["warpglass_labels"].install()
        except Exception as error:
            print(f"warpglass: launches will not name their PyTorch operators: {error}", file=sys.stderr)


def hook_triton() -> None:
    try:
        importlib.import_module("warpglass").enable_triton()
    except ImportError as error:
        print(f"warpglass: Triton needs the warpglass package in {sys.executable}: {error}", file=sys.stderr)


class AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, hook: Callable[[], None]) -> None:
        self._name = name
        self._hook = hook

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != self._name:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            run = spec.loader.exec_module

            def run_and_hook(module: ModuleType) -> None:
                run(module)
                if module.__name__ == name and self in sys.meta_path:  # a loader may serve other modules too
                    sys.meta_path.remove(self)
                    self._hook()

            spec.loader.exec_module = run_and_hook  # type: ignore[method-assign]
        return spec


def run_hidden_sitecustomize() -> None:
    """Gives our place to the module of this name that Python would have found without us."""
    others = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
    load(importlib.machinery.PathFinder.find_spec("sitecustomize", others))


if os.environ.get("WARPGLASS_RUN"):
    sys.meta_path.insert(0, AfterImport("triton", hook_triton))
else:
    sys.meta_path.insert(0, AfterImport("torch", hook_torch))
run_hidden_sitecustomize()
