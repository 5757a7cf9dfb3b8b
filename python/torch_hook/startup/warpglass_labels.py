"""Tells the capture library which PyTorch operator and module each thread is in. It only names: it filters nothing."""

import atexit
import contextlib
import ctypes
import functools
import importlib
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch

ROOT_NAME = "top_model"

# What is needed of these is private, and so missing from their types.
autograd: Any = torch.autograd
profiler: Any = torch._C._profiler


def before_each_call(owner: object, name: str, action: Callable[[], None]) -> None:
    function = getattr(owner, name)

    @functools.wraps(function)
    def act_and_call(*arguments: Any, **keywords: Any) -> Any:
        action()
        return function(*arguments, **keywords)

    setattr(owner, name, act_and_call)


def runs_nvtx_observer() -> bool:
    return bool(torch._C._autograd._profiler_type() == profiler.ActiveProfilerType.NVTX)


class ObserverState(threading.local):
    is_wanted = False
    is_running = False


class OperatorRanges:
    """Runs the observer behind `emit_nvtx`, which puts an NVTX range with the input shapes around each operator.

    It belongs to one thread and to that thread's backward passes. A thread can have only one profiler, so ours gives
    way to the program's.
    """

    def __init__(self, library: ctypes.CDLL) -> None:
        self._claim = library.warpglass_claim_operator_ranges
        self._enable = autograd._enable_profiler
        self._disable = autograd._disable_profiler
        with_shapes, without_the_rest = True, [False] * 4
        self._config = profiler.ProfilerConfig(
            profiler.ProfilerState.NVTX, with_shapes, *without_the_rest, profiler._ExperimentalConfig()
        )
        self._thread = ObserverState()

    def install(self) -> None:
        for owner in (autograd, autograd.profiler):
            owner._enable_profiler = self._enable_for_program
            owner._disable_profiler = functools.partial(self._disable_for_program, self._disable)
        before_each_call(autograd, "_enable_profiler_legacy", self._pause)
        legacy = autograd._disable_profiler_legacy
        autograd._disable_profiler_legacy = functools.partial(self._disable_for_program, legacy)
        self._claim(True)
        if threading.current_thread() is threading.main_thread():
            self.start()
            atexit.register(self.stop)

    def start(self) -> None:
        self._thread.is_wanted = True
        self._resume()

    def stop(self) -> None:
        """PyTorch does not let a thread end with a profiler running."""
        self._thread.is_wanted = False
        self._pause()

    def _resume(self) -> None:
        if self._thread.is_wanted and not autograd._profiler_enabled():
            self._enable(self._config, set())
            self._thread.is_running = True

    def _pause(self) -> None:
        if self._thread.is_running:
            self._thread.is_running = False
            self._disable()

    def _enable_for_program(self, *arguments: Any, **keywords: Any) -> None:
        self._pause()
        self._enable(*arguments, **keywords)
        if runs_nvtx_observer():
            self._claim(False)

    def _disable_for_program(self, disable: Callable[[], object]) -> object:
        self._pause()
        try:
            return disable()
        finally:
            self._claim(True)
            self._resume()


@functools.cache
def hide_compilation() -> None:
    """The observer fails on the symbolic tensors that the compiler traces with."""
    callback_handler = importlib.import_module("torch._dynamo").callback_handler
    compiling = callback_handler.install_callbacks

    @contextlib.contextmanager
    def compiling_unobserved(trigger: Any, *others: Any, **keywords: Any) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if runs_nvtx_observer() and trigger.name != "CUDAGRAPH_RECORDING":
                autograd._enable_record_function(False)
                stack.callback(autograd._enable_record_function, True)
            stack.enter_context(compiling(trigger, *others, **keywords))
            yield

    callback_handler.install_callbacks = compiling_unobserved


class OpenModules(threading.local):
    def __init__(self) -> None:
        self.calls: list[tuple[torch.nn.Module, bytes]] = []


class ModuleNames:
    """Names modules as `--layer` does. On other threads than the main one, operators are observed inside modules."""

    def __init__(self, library: ctypes.CDLL, operators: OperatorRanges) -> None:
        self._set_module = library.warpglass_set_module
        self._operators = operators
        self._names: weakref.WeakKeyDictionary[torch.nn.Module, bytes] = weakref.WeakKeyDictionary()
        self._open = OpenModules()
        self._hooks = contextlib.ExitStack()

    def install(self) -> None:
        modules = torch.nn.modules.module
        self._hooks.callback(modules.register_module_forward_pre_hook(self._enter).remove)
        self._hooks.callback(modules.register_module_forward_hook(self._leave, always_call=True).remove)
        # The compiler traces hooks, and so might make other kernels than it does without them.
        before_each_call(torch, "compile", self._prepare_to_compile)

    def _prepare_to_compile(self) -> None:
        if not torch.compiler.is_compiling():
            self._remove()
            with self._failing_soft():
                hide_compilation()

    def _remove(self) -> None:
        self._hooks.close()
        self._return_to(0)

    @contextlib.contextmanager
    def _failing_soft(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            print(f"warpglass: launches will no longer name their PyTorch modules: {error}", file=sys.stderr)
            self._remove()

    def _enter(self, module: torch.nn.Module, _input: object) -> None:
        if torch.compiler.is_compiling():
            return
        with self._failing_soft():
            calls = self._open.calls
            if not calls:
                self._enter_model(module)
            calls.append((module, self._names.get(module, calls[-1][1] if calls else b"")))
            self._set_module(calls[-1][1])

    def _enter_model(self, model: torch.nn.Module) -> None:
        if model not in self._names:
            for path, module in model.named_modules():
                self._names[module] = (path or ROOT_NAME).encode(errors="replace")
        if threading.current_thread() is not threading.main_thread():
            self._operators.start()

    def _leave(self, module: torch.nn.Module, _input: object, _output: object) -> None:
        if torch.compiler.is_compiling():
            return
        # Not always the last: PyTorch calls this even if an earlier hook kept `_enter` from running.
        depths = [depth for depth, (entered, _) in enumerate(self._open.calls) if entered is module]
        if depths:
            self._return_to(depths[-1])

    def _return_to(self, depth: int) -> None:
        calls = self._open.calls
        del calls[depth:]
        self._set_module(calls[-1][1] if calls else b"")
        if not calls and threading.current_thread() is not threading.main_thread():
            self._operators.stop()


def install() -> None:
    if torch.version.cuda is None:
        return
    library = ctypes.PyDLL(os.environ["CUDA_INJECTION64_PATH"])  # its calls are too short to release the GIL for
    operators = OperatorRanges(library)
    operators.install()
    ModuleNames(library, operators).install()
