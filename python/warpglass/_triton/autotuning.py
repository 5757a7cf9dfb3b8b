"""Has Triton's autotuner rank its configurations by simulated time, side by side."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import triton

from warpglass._api.live_gpu import PendingLaunch, SimulatedGpu
from warpglass._triton.driver import diverting_to, driver
from warpglass._triton.launcher import Destination

Autotuner: Any = triton.runtime.Autotuner
_run, _prune_configs, _bench = Autotuner.run, Autotuner.prune_configs, Autotuner._bench


def _run_for_gpu(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
    """A choice holds for one GPU, and must not reach the cache on disk, which a real one reads."""
    gpu = driver.destination().gpu if driver.is_active() else None
    if getattr(tuner, "_tuned_for", None) is not gpu:
        tuner._tuned_for, tuner.cache, tuner.cache_results = gpu, {}, False
    return _run(tuner, *arguments, **keywords)


def _note_candidates(tuner: Any, keywords: dict[str, Any]) -> Any:
    tuner._candidates, tuner._simulated_times = _prune_configs(tuner, keywords), None
    return tuner._candidates


def _bench_all_at_first(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> Any:
    if not driver.is_active():
        return _bench(tuner, *arguments, config=config, **keywords)
    if tuner._simulated_times is None:
        gpu = driver.destination().gpu
        pool = ThreadPoolExecutor(int(gpu._properties["threads"]))
        try:
            tuner._simulated_times = _time_candidates(tuner, gpu, pool, arguments, keywords)
        finally:
            pool.shutdown(cancel_futures=True)
    return [tuner._simulated_times.get(config, math.inf)] * 3


def _time_candidates(
    tuner: Any, gpu: SimulatedGpu, pool: Executor, arguments: Sequence[Any], keywords: dict[str, Any]
) -> dict[Any, float]:
    """In milliseconds, of those that compile and fit. Where nothing is timed, the first of them wins."""
    if gpu._properties["times"]:
        _compile_candidates(tuner, pool, arguments, keywords)
    trials: dict[Any, list[Future[float]]] = {}

    def start(config: Any, launch: PendingLaunch) -> None:
        trials.setdefault(config, []).append(pool.submit(gpu._trial_of(launch)))

    def call_once(call: Callable[[], None], **_options: object) -> None:
        call()

    own_benchmark, tuner.do_bench = tuner.__dict__.get("do_bench"), call_once
    try:
        for config in tuner._candidates:
            with diverting_to(Destination(gpu, functools.partial(start, config))):
                _bench(tuner, *arguments, config=config, **keywords)
            if trials and not gpu._properties["times"]:
                break
    finally:
        tuner.do_bench = own_benchmark
        if own_benchmark is None:
            del tuner.do_bench
    return {config: sum(trial.result() for trial in started) / 1e6 for config, started in trials.items()}


def _compile_candidates(tuner: Any, pool: Executor, arguments: Sequence[Any], keywords: dict[str, Any]) -> None:
    """What goes wrong here does so again in the trial, where Triton reports it."""
    with contextlib.suppress(Exception), triton.AsyncCompileMode(pool, ignore_errors=True):
        for config in tuner._candidates:
            settings = keywords | config.all_kwargs()
            if config.pre_hook:
                config.pre_hook(tuner.nargs | settings)
            tuner.fn.run(*arguments, **(settings | {"warmup": True}))


def install() -> None:
    Autotuner.run, Autotuner.prune_configs, Autotuner._bench = _run_for_gpu, _note_candidates, _bench_all_at_first
