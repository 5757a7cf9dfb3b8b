"""Runs a command under Nsight Compute: each launch alone, caches emptied, clocks left as they are."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from warpglass.calibration.counter_files import read_counters
from warpglass.calibration.launches import Launch
from warpglass.calibration.nsight_metrics import NCU_CYCLES
from warpglass.errors import InputError
from warpglass.files import read_bytes

# These fit in one pass, so a kernel runs only once for them.
TIMING_METRICS = (
    NCU_CYCLES,
    "gpu__time_duration.sum",
    "sm__cycles_active.max",
    "sm__cycles_active.avg",
    "lts__cycles_elapsed.max",
    "dram__cycles_elapsed.max",
)
DRAM_METRICS = ("dram__sectors_read.sum", "dram__sectors_write.sum")
_STALLS = (
    "barrier branch_resolving dispatch_stall drain gmma imc_miss lg_throttle long_scoreboard math_pipe_throttle membar "
    "mio_throttle no_instruction not_selected selected short_scoreboard sleeping wait"
)
COUNT_METRICS = (
    *DRAM_METRICS,
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "launch__shared_mem_config_size",
    "lts__t_sectors.sum",
    "lts__t_sectors_srcunit_ltcfabric.sum",
    "lts__t_sectors_srcunit_tex_op_read.sum",
    "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum",
    "lts__t_sectors_srcunit_tex_op_write.sum",
    "sm__pipe_tensor_cycles_active.sum",
    "sm__warps_active.sum",
    "smsp__inst_executed.sum",
    "smsp__thread_inst_executed.sum",
    *(f"smsp__warps_issue_stalled_{reason}.sum" for reason in _STALLS.split()),
)
PROFILER_RANGE = ("--profile-from-start", "off")


@dataclass
class Profile:
    launches: list[Launch]
    output: str  # the command's stdout, if it was asked for


def find_ncu() -> str:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin"
    found = shutil.which("ncu") or shutil.which("ncu", path=toolkit)
    if not found:
        raise InputError(f"Nsight Compute's `ncu` is neither on PATH nor in {toolkit}")
    return found


def profile(
    command: Sequence[str], metrics: Sequence[str], options: Sequence[str] = (), keep_output: bool = False
) -> Profile:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "ncu.csv"
        method = ["--cache-control", "all", "--clock-control", "none", "--target-processes", "all"]
        layout = ["--csv", "--print-units", "base", "--print-kernel-base", "mangled", "--log-file", str(log)]
        done = subprocess.run(
            [find_ncu(), *method, *layout, "--metrics", ",".join(metrics), *options, *command],
            stdout=subprocess.PIPE if keep_output else None,
            text=True,
        )
        lines = read_bytes(log).decode(errors="replace").splitlines() if log.exists() else []
        if done.returncode:
            errors = [line.removeprefix("==ERROR==").strip() for line in lines if line.startswith("==ERROR==")]
            raise InputError(f"ncu ended with status {done.returncode}" + "".join(f"\n  {text}" for text in errors))
        has_table = any(line.startswith('"ID"') for line in lines)
        return Profile(read_counters(log) if has_table else [], done.stdout or "")


def fixed_cost(launch: Launch) -> float:
    """The cycles of a short kernel in which no SM works."""
    return launch.metrics["cycles"] - launch.metrics["sm__cycles_active.max"]


def empty_launches() -> list[Launch]:
    return profile([sys.executable, str(Path(__file__).with_name("empty_kernel.py"))], TIMING_METRICS).launches
