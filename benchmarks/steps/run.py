"""Lists the steps, times one as a row of CSV, or runs one between cudaProfilerStart and cudaProfilerStop."""

import argparse
import statistics
from collections.abc import Callable

import torch
from steps import STEPS, Run, Step

REPEATS = 41


class Replay:
    """The work as a graph. It holds on to the work, whose tensors the graph uses."""

    def __init__(self, run: Run) -> None:
        self.run, self.graph = run, torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            run()

    def __call__(self) -> None:
        self.graph.replay()


def warmed_up(step: Step) -> Run:
    run = torch.no_grad()(step.prepare())
    for _ in range(3):
        run()
    torch.cuda.synchronize()
    return run


def nanoseconds(run: Run) -> float:
    """From an L2 full of other, clean lines. A sleeping kernel lets the host queue everything first."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    other_data, times = torch.ones(64 << 20, device="cuda"), []
    for _ in range(REPEATS):
        other_data.sum()
        torch.cuda._sleep(12_000_000)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1e6)
    return statistics.median(times)


def cold_nanoseconds(step: Step) -> float:
    """From the first node's start to the last one's end: an empty kernel shows what the events and the launch add."""
    issue: Callable[[Run], Run] = Replay if step.in_graph else lambda work: work
    whole, empty = issue(warmed_up(step)), issue(lambda: torch.cuda._sleep(0))
    return nanoseconds(whole) - nanoseconds(empty)


def run_once(step: Step) -> None:
    run = Replay(warmed_up(step)) if step.in_graph else warmed_up(step)
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStart()
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["list", "time", "run"])
    parser.add_argument("step", choices=STEPS, nargs="?")
    arguments = parser.parse_args()
    if arguments.what == "list":
        print(*STEPS, sep="\n")
    elif arguments.step is None:
        parser.error(f"{arguments.what} needs a step")
    elif arguments.what == "time":
        chosen = STEPS[arguments.step]
        print(f"{arguments.step},{'aside' if chosen.is_aside else 'tuning'},{cold_nanoseconds(chosen):.0f}")
    else:
        run_once(STEPS[arguments.step])
