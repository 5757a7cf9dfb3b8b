"""Lists programs, times their steps, or runs each between cudaProfilerStart and cudaProfilerStop."""

import argparse
import statistics

import arrays  # noqa: F401
import language  # noqa: F401
import linear_algebra  # noqa: F401
import recommenders  # noqa: F401
import tilings  # noqa: F401
import torch
import vision  # noqa: F401
from registry import PROGRAMS, Run

MARKS = 3


def warmed_up(name: str) -> Run:
    torch.manual_seed(0)
    run = PROGRAMS[name].prepare()
    for _ in range(2):
        run()
    torch.cuda.synchronize()
    return run


def nanoseconds(run: Run) -> float | None:
    """From an L2 full of other, clean lines, with all work queued ahead. None if the work waits for the host."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    other_data, times = torch.ones(64 << 20, device="cuda"), []
    for _ in range(15):
        other_data.sum()
        torch.cuda._sleep(30_000_000)
        start.record()
        run()
        stop.record()
        was_ahead = not start.query()
        stop.synchronize()
        times += [start.elapsed_time(stop) * 1e6] * was_ahead
    return statistics.median(times) if times else None


def print_time(name: str) -> None:
    if PROGRAMS[name].on_default_stream and (whole := nanoseconds(warmed_up(name))):
        print(f"{name},{whole - (nanoseconds(lambda: torch.cuda._sleep(0)) or 0):.0f}", flush=True)


def run_once(name: str, marks: int = 0) -> None:
    """The marks are empty kernels: they part the programs of one profile, and show its fixed cost."""
    run = warmed_up(name)
    torch.cuda.cudart().cudaProfilerStart()
    for _ in range(marks):
        torch.cuda._sleep(0)
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


if __name__ == "__main__":
    jobs = {"list": print, "time": print_time, "run": run_once, "run_marked": lambda name: run_once(name, MARKS)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("names", nargs="+", help="of programs, or of sets")
    parser.add_argument("--sms", type=int, help="run in a green context of this many SMs")
    arguments = parser.parse_args()
    if arguments.sms:
        torch.zeros(1, device="cuda")
        context = torch.cuda.GreenContext.create(arguments.sms, 0)
        context.set_context()
    for wanted in arguments.names:
        for chosen in [name for name, each in PROGRAMS.items() if each.set == wanted] or [wanted]:
            jobs[arguments.job](chosen)
            torch.cuda.empty_cache()
