"""Simulates stored launches."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping

from warpglass._api.native import core
from warpglass._api.results import Results
from warpglass.errors import InputError, KernelError

Overrides = Mapping[str, str | int | float | bool]
Plugins = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
DEFAULT_THREADS = 16
MOST_THREADS = 1024

# Told of every run, on the thread that asked for it.
listeners: list[Callable[[Results], None]] = []


def presets() -> list[str]:
    """The names that `gpu` takes besides the path of a YAML file."""
    return core.preset_names()


def simulate(
    input: str | os.PathLike[str],
    gpu: str | os.PathLike[str] | None = None,
    overrides: Overrides | None = None,
    *,
    kernels: str = "",
    cold: bool = False,
    threads: int | None = None,
    keep_going: bool = False,
    launch_mode: str | None = None,
    reuse: bool | None = None,
    detail: bool = False,
    advise: bool = False,
    sustained: bool = False,
    plugins: Plugins = (),
) -> Results:
    """Times a snapshot, a capture, a trace or Accel-Sim files, as `warpglass sim` does.

    Without `gpu`, it takes the preset of the captured GPU, or else "h100". `launch_mode` is "stream" or "graph".
    `reuse` samples the launches that repeat; without it, only those of a lean capture are sampled.
    `detail`, `advise` and `sustained` do what the options of those names do.
    `plugins` are files of policies, each a .cpp file or what `warpglass plugin` built from one.
    A launch that fails raises KernelError; with `keep_going` it is listed in the result's `failures` instead.
    """
    options = job_options(gpu, overrides, threads, plugins)
    mode = None if launch_mode is None else str(launch_mode)
    samples = None if reuse is None else bool(reuse)
    study = core.StudyRequest(bool(detail), bool(advise), bool(sustained))
    report = core.simulate(os.fsencode(input), str(kernels), bool(cold), samples, mode, study, options)
    return results_of(report, keep_going)


def job_options(
    gpu: str | os.PathLike[str] | None, overrides: Overrides | None, threads: int | None, plugins: Plugins = ()
) -> core.JobOptions:
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= MOST_THREADS):
        raise InputError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {threads!r}")
    if overrides is not None and not isinstance(overrides, Mapping):
        raise InputError(f"overrides must map parameters to values, as in {{'chip.sms': 66}}, not {overrides!r}")
    settings = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in (overrides or {}).items()
    ]
    name = None if gpu is None else os.fspath(gpu)
    return core.JobOptions(
        name, settings, threads or min(core.available_cores(), DEFAULT_THREADS), plugin_paths(plugins)
    )


def plugin_paths(plugins: Plugins) -> list[str]:
    return [os.path.abspath(file) for file in ([plugins] if isinstance(plugins, str | os.PathLike) else plugins)]


def results_of(report: core.Report, keep_going: bool = False) -> Results:
    for text in report.warnings:
        warnings.warn(text, stacklevel=3)
    results = Results(report.json, report.copied_bytes, report.advice)
    if results.failures and not keep_going:
        first = results.failures[0]
        raise KernelError(f"launch {first.index} ({core.demangle(first.name)}) failed: {first.error}")
    for listener in listeners:
        listener(results)
    return results
