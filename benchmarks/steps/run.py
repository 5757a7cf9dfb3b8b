"""Runs one step between cudaProfilerStart and cudaProfilerStop, for a capture; or times all of them and prints CSV."""

import argparse
import statistics

import torch
from steps import STEPS, Run, Step

REPEATS = 41


def graph_of(run: Run) -> Run:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    return graph.replay


def warmed_up(step: Step) -> Run:
    run = torch.no_grad()(step.prepare())
    for _ in range(3):
        run()
    torch.cuda.synchronize()
    return run


def nanoseconds(run: Run) -> float:
    """A sleeping kernel lets the host queue everything first, so that its speed does not count."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    for _ in range(REPEATS):
        torch.cuda._sleep(12_000_000)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1e6)
    return statistics.median(times)


def cold_nanoseconds(step: Step) -> float:
    """What the step adds to a kernel that has just filled L2 with other data."""
    run, other_data = warmed_up(step), torch.ones(32 << 20, device="cuda")
    issue = graph_of if step.in_graph else lambda work: work
    return nanoseconds(issue(lambda: (other_data.sum(), run()))) - nanoseconds(issue(other_data.sum))


def run_once(step: Step) -> None:
    run = graph_of(warmed_up(step)) if step.in_graph else warmed_up(step)
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStart()
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*STEPS, "time"])
    what = parser.parse_args().what
    if what == "time":
        print("step,set,cold_ns")
        for name, step in STEPS.items():
            print(f"{name},{'aside' if step.is_aside else 'tuning'},{cold_nanoseconds(step):.0f}", flush=True)
    else:
        run_once(STEPS[what])
