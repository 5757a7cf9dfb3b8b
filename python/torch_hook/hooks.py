"""The ways to say what is captured: a layer, any block of code, or NVTX ranges around every module."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from torch_hook.backward import capture_backward, next_node_number
from torch_hook.library import logger, tracer
from torch_hook.wrapper import Hook, TorchModelHookWrapper, name_of


class Hooks(contextlib.ExitStack):
    """Undoes a `hook_` function on `remove()`, or at the end of a `with` block."""

    def remove(self) -> None:
        self.close()


def around_every_forward(before: Hook, after: Hook) -> Hooks:
    """`after` runs even if the forward raises."""
    hooks = Hooks()
    hooks.callback(torch.nn.modules.module.register_module_forward_pre_hook(before).remove)
    hooks.callback(torch.nn.modules.module.register_module_forward_hook(after, always_call=True).remove)
    return hooks


@contextlib.contextmanager
def capture_region(name: str) -> Iterator[None]:
    """Captures the launches of a `with` block, from every thread, under `name`."""
    tracer().warn_if_missing()
    logger.debug("capturing %s", name)
    close = tracer().open(name)
    try:
        yield
    finally:
        close()
        logger.debug("finished %s", name)


class CapturedForward:
    """Stands in for a module's `forward`, so that direct calls are seen too. Unlike a closure, it can be copied."""

    def __init__(self, forward: Callable[..., Any], name: str, backward: bool) -> None:
        functools.update_wrapper(self, forward, assigned=("__name__", "__doc__"), updated=())
        self.forward = forward
        self.name = name
        self.backward = backward
        self.active = True

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not self.active:
            return self.forward(*arguments, **keywords)
        first_node_number = next_node_number() if self.backward else 0
        with capture_region(self.name):
            output = self.forward(*arguments, **keywords)
        if self.backward:
            capture_backward(self.name, output, first_node_number)
        return output


def hook_nvbit_to_layer(hook_wrapper: TorchModelHookWrapper, layer_for_tracing: str, backward: bool = False) -> Hooks:
    """Captures each forward of the layer under its name; with `backward`, its backward too, as NAME.backward."""
    module = hook_wrapper.find(layer_for_tracing)
    tracer().warn_if_missing()
    logger.debug("hooking %s", layer_for_tracing)
    former = vars(module).get("forward")
    captured = CapturedForward(module.forward, layer_for_tracing or hook_wrapper.top_name, backward)
    module.forward = captured

    def restore() -> None:
        captured.active = False  # in case something has wrapped it since
        if vars(module).get("forward") is captured:
            del module.forward
            if former is not None:
                module.forward = former

    hooks = Hooks()
    hooks.callback(restore)
    return hooks


def hook_nvtx(hook_wrapper: TorchModelHookWrapper) -> Hooks:
    """Puts an NVTX range around every module's forward, named as the wrapper named the module."""
    unnamed: set[str] = set()

    def push(module: torch.nn.Module, _input: object) -> None:
        name = name_of(module)
        if name is None:
            name = type(module).__name__
            if name not in unnamed:
                unnamed.add(name)
                logger.warning("torch_hook: a %s is not part of the wrapped model, so its class names its range", name)
        logger.debug("pushing the NVTX range %s", name)
        torch.cuda.nvtx.range_push(name)

    def pop(*_: object) -> None:
        torch.cuda.nvtx.range_pop()

    logger.debug("naming the NVTX ranges of %s", hook_wrapper.top_name)
    return around_every_forward(push, pop)
