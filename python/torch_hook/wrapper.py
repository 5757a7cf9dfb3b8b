"""Names a model's modules, and registers PyTorch's hooks by those names."""

import difflib
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.utils.hooks import RemovableHandle

from torch_hook.library import logger

Hook = Callable[..., Any]

_names: "weakref.WeakKeyDictionary[torch.nn.Module, str]" = weakref.WeakKeyDictionary()


def name_of(module: torch.nn.Module) -> str | None:
    """The name that a wrapper gave the module, or else its own `name`."""
    name = _names.get(module, getattr(module, "name", None))
    return name if isinstance(name, str) else None


def near_names(mistyped: str, names: Iterable[str]) -> str:
    """Returns "; did you mean ...?", or nothing. A name that lacks only its parents' part is the nearest."""
    known = [name for name in names if name]
    near = [name for name in known if name.endswith("." + mistyped) or mistyped.endswith("." + name)]
    near = sorted(near, key=len, reverse=True)[:3] or difflib.get_close_matches(mistyped, known, n=3)
    return f"; did you mean {' or '.join(map(repr, near))}?" if near else ""


class TorchModelHookWrapper:
    """Sets `.name` on each submodule to its dotted path, unless the module has a `name` of its own."""

    def __init__(self, model: torch.nn.Module, top_name: str = "top_model") -> None:
        self.model = model
        self.top_name = top_name
        for path, module in model.named_modules():
            name = path or top_name
            if not hasattr(module, "name") or (module in _names and _names[module] is module.name):
                module.name = name
            _names[module] = name

    def find(self, module_name: str) -> torch.nn.Module:
        """Raises ValueError, with near names, if the model has no such module."""
        modules = {self.top_name: self.model, **dict(self.model.named_modules(remove_duplicate=False))}
        if module_name not in modules:
            raise ValueError(f"the model has no module {module_name!r}{near_names(module_name, modules)}")
        return modules[module_name]

    def register_module_forward_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls hook(module, input) before the forward of every module in the process."""
        logger.debug("registering a forward pre-hook for every module")
        return torch.nn.modules.module.register_module_forward_pre_hook(hook)

    def register_module_forward_hook(self, hook: Hook) -> RemovableHandle:
        """Calls hook(module, input, output) after the forward of every module in the process."""
        logger.debug("registering a forward hook for every module")
        return torch.nn.modules.module.register_module_forward_hook(hook)

    def register_forward_pre_hook_by_name(self, module_name: str, hook: Hook) -> RemovableHandle:
        logger.debug("registering a forward pre-hook for %s", module_name)
        return self.find(module_name).register_forward_pre_hook(hook)

    def register_forward_hook_by_name(self, module_name: str, hook: Hook) -> RemovableHandle:
        logger.debug("registering a forward hook for %s", module_name)
        return self.find(module_name).register_forward_hook(hook)
