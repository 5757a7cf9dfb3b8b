"""Triton kernels on the simulated GPU: through Triton's own launch syntax, or one launch at a time."""

import importlib
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from types import ModuleType
from typing import Any

from warpglass._api.arrays import as_array
from warpglass._api.checking import check_request
from warpglass._api.kernel import Kernel, Launch, Size, to_triple
from warpglass._api.live_gpu import CompiledCode, PendingLaunch, SimulatedGpu
from warpglass._api.native import core
from warpglass._api.simulation import Overrides, Plugins, job_options, plugin_paths
from warpglass._api.tensor_map import TensorMap
from warpglass.errors import ArgumentError, CompileError, InputError, KernelError
from warpglass.sweep.fingerprints import stamp


def _import_triton() -> ModuleType:
    try:
        triton = importlib.import_module("triton")
    except ModuleNotFoundError:
        raise CompileError("Triton is not installed; install warpglass with its `triton` extra") from None
    from warpglass._triton import autotuning, line_info

    autotuning.install()
    line_info.install()
    return triton


def enable_triton(
    gpu: str | os.PathLike[str] = "h100",
    overrides: Overrides | None = None,
    *,
    timing: bool = True,
    check: bool = False,
    blocks: int | None = None,
    suppress: str | Iterable[str] = (),
    threads: int | None = None,
    plugins: Plugins = (),
) -> SimulatedGpu:
    """From now on, `kernel[grid](...)` runs on a fresh simulated GPU, and takes CPU tensors and NumPy arrays.

    With `check`, the GPU's `findings()` gives races and missing waits; `blocks` and `suppress` are as for `check`.
    Under `warpglass run` the GPU is there already, and the command's options hold instead of these.
    """
    _import_triton()
    from warpglass._triton import stand_ins
    from warpglass._triton.driver import activate, driver

    if not core.is_under_run_command():
        checking = check_request(blocks, suppress) if check else None
        chosen = SimulatedGpu(job_options(gpu, overrides, threads, plugins), bool(timing), checking)
        chosen._properties  # noqa: B018 (a bad GPU file is refused here)
        driver.enabled_gpu = chosen
    driver.enabled_gpu = driver.enabled_gpu or SimulatedGpu(None)
    activate()
    stand_ins.install()
    return driver.enabled_gpu


def compile_triton(function: Any, /, **settings: Any) -> "TritonKernel":
    """Takes a Triton or Gluon kernel with the values of its constexpr parameters, and options such as num_warps."""
    return TritonKernel(function, settings)


class TritonKernel:
    """Compiles at a launch, once for each new set of argument types and alignments."""

    def __init__(self, function: Any, settings: dict[str, Any]) -> None:
        self._triton = _import_triton()
        self._function = function
        self._supplied: set[str] = set()  # by heuristics and the autotuner
        while isinstance(function, self._triton.runtime.Autotuner | self._triton.runtime.Heuristics):
            self._supplied.update(getattr(function, "values", ()))
            self._supplied.update(name for config in getattr(function, "configs", ()) for name in config.kwargs)
            function = function.fn
        if not isinstance(function, self._triton.JITFunction):
            raise ArgumentError(f"expected a @triton.jit function, not {function!r:.60}")
        self.name: str = function.__name__
        self._signature = inspect.signature(function.fn)
        self._constexprs = {parameter.name for parameter in function.params if parameter.is_constexpr}
        self._constants = {name: value for name, value in settings.items() if name in function.arg_names}
        self._options = {name: value for name, value in settings.items() if name not in function.arg_names}
        known = {field.name for field in fields(importlib.import_module("triton.backends.nvidia.compiler").CUDAOptions)}
        if unknown := sorted(self._options.keys() - known):
            raise ArgumentError(f"{unknown[0]} is neither a parameter of {self.name} nor one of Triton's options")
        self._kernels: dict[CompiledCode, Kernel] = {}
        self._gpus: dict[str, SimulatedGpu] = {}

    def launch(
        self,
        *arguments: Any,
        grid: Size | Callable[[dict[str, Any]], Size],
        from_host: bool = False,
        gpu: str | os.PathLike[str] = "h100",
        overrides: Overrides | None = None,
        threads: int | None = None,
        detail: bool = False,
        advise: bool = False,
        sustained: bool = False,
        plugins: Plugins = (),
        **named: Any,
    ) -> Launch:
        """As Kernel.launch; Triton chooses the block, the cluster and the shared memory."""
        from warpglass._triton.driver import diverting_to
        from warpglass._triton.launcher import Destination

        bound = self._bind(arguments, named)
        plugins = plugin_paths(plugins)
        choice = repr((gpu, overrides, threads, [(file, stamp(Path(file))) for file in plugins]))
        if choice not in self._gpus:
            self._gpus[choice] = SimulatedGpu(job_options(gpu, overrides, threads, plugins))
        launches: list[PendingLaunch] = []

        def whole_grid(values: dict[str, Any]) -> tuple[int, int, int]:
            return to_triple("grid", grid(values) if callable(grid) else grid)

        try:
            with diverting_to(Destination(self._gpus[choice], launches.append)):
                self._function.run(*bound.args, grid=whole_grid, warmup=False, **bound.kwargs, **self._options)
        except self._triton.OutOfResources as error:
            raise InputError(f"{self.name} does not fit this GPU: {error}") from None
        except (InputError, KernelError, ArgumentError):
            raise
        except Exception as error:  # Triton's passes and assertions raise every kind
            raise CompileError(f"Triton could not compile {self.name}: {error}") from error
        (launch,) = launches
        return self._kernel_of(launch).launch(
            *launch.arguments,
            grid=launch.grid,
            block=launch.block,
            cluster=launch.cluster,
            shared_bytes=launch.shared_bytes,
            cooperative=launch.cooperative,
            from_host=from_host,
            gpu=gpu,
            overrides=overrides,
            threads=threads,
            detail=detail,
            advise=advise,
            sustained=sustained,
            plugins=plugins,
        )

    def _kernel_of(self, launch: PendingLaunch) -> Kernel:
        code = launch.code
        if code not in self._kernels:
            labels, types = [label for label, _ in launch.parameters], [declared for _, declared in launch.parameters]
            self._kernels[code] = Kernel(code.cubin, self.name, code.name, lambda _: types, labels)
        return self._kernels[code]

    def _bind(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> inspect.BoundArguments:
        """Arguments by position skip the parameters that have their values already."""
        from warpglass._triton.arguments import for_triton

        settled = self._constants.keys() | self._supplied
        remaining = inspect.Signature([one for one in self._signature.parameters.values() if one.name not in settled])
        try:
            given = remaining.bind(*arguments, **named).arguments
        except TypeError as error:
            raise ArgumentError(f"{self.name}({', '.join(remaining.parameters)}): {error}") from None
        for name in given.keys() - self._constexprs:
            _check_argument(f"argument '{name}'", given[name])
        bound = self._signature.bind_partial()
        bound.arguments.update({name: for_triton(value) for name, value in (given | self._constants).items()})
        return bound


def _check_argument(label: str, value: Any) -> None:
    if isinstance(value, tuple):
        for part in value:
            _check_argument(label, part)
        return
    is_tritons = type(value).__module__.startswith("triton") or hasattr(value, "data_ptr")
    is_plain = value is None or isinstance(value, TensorMap) or hasattr(value, "__float__")
    if not (as_array(value, label) or is_tritons or is_plain):
        raise ArgumentError(f"{label} must be an array, a number, a tuple or a TensorMap, not {type(value).__name__}")
