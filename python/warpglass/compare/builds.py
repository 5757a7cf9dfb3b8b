"""Runs one study on a build of the simulator."""

from pathlib import Path

from warpglass.compare.pairing import Side
from warpglass.errors import InputError
from warpglass.sweep import hot_spots
from warpglass.sweep.default_gpu import default_gpus
from warpglass.sweep.runner import How, run_sweep
from warpglass.sweep.simulator import find_simulator
from warpglass.sweep.study import Study, configure
from warpglass.sweep.study_file import names_for, read_study


def prepare(build: Path, study_file: Path | None, inputs: list[Path], profiles: list[str]) -> tuple[Study, Path]:
    """Each build resolves the GPUs itself, since its presets may differ."""
    simulator = find_simulator(build)
    for profile in profiles:
        hot_spots.require(profile)
    if study_file:
        return read_study(study_file, simulator), simulator
    if missing := [path for path in inputs if not path.exists()]:
        raise InputError(f"there is no input {missing[0]}")
    paths = [path.absolute() for path in inputs]
    named = dict(zip(names_for(paths), paths, strict=True))
    gpus = default_gpus(named, simulator)
    configurations = [configure(simulator, gpu, gpu, {}) for gpu in dict.fromkeys(gpus.values())]
    return Study(named, configurations, gpu_by_input=gpus), simulator


def run_build(study: Study, simulator: Path, profiles: list[str], scratch: Path) -> tuple[Side, bool]:
    """Also says whether every job succeeded. Jobs run one at a time, and are timed without a profiler."""
    cells = run_sweep(study, scratch / "plain", How(simulator, at_once=1))
    is_whole = all(cell.is_whole for cell in cells)
    for profile in profiles:
        profiled = run_sweep(study, scratch / profile, How(simulator, at_once=1, profile=profile))
        is_whole &= all(cell.is_whole for cell in profiled)
        for cell, twin in zip(cells, profiled, strict=True):
            cell.run.document["host"]["hot_spots"] |= twin.run.document["host"]["hot_spots"]
    many = len(study.configurations) > 1
    return {f"{cell.configuration}/{cell.input}" if many else cell.input: cell.run for cell in cells}, is_whole
