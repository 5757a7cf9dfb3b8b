"""Exports one trace with a layer's measured kernels and their simulated twins. It needs a Hopper GPU.

    python twins.py FOLDER

The profiler and the capture each need the process's one CUPTI subscription, so the layer runs twice: under
`warpglass capture` in a child, and then here under the profiler.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import warpglass
from warpglass import kineto

LAYER = "mlp"


def warmed_up_layer() -> Callable[[], object]:
    layer = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024))
    layer.to("cuda", torch.bfloat16).requires_grad_(False)
    tokens = torch.randn(256, 1024, device="cuda", dtype=torch.bfloat16)
    layer(tokens)
    torch.cuda.synchronize()
    return lambda: layer(tokens)


def run_for_capture() -> None:
    step = warmed_up_layer()
    with torch.cuda.profiler.profile():
        step()
        torch.cuda.synchronize()


def main(folder: Path) -> None:
    capture, trace = folder / "capture", folder / "twins.json"
    command = [
        "capture",
        "-o",
        str(capture),
        "--replace",
        "--profiler-range",
        "--",
        sys.executable,
        __file__,
        "--child",
    ]
    subprocess.run(["warpglass", *command], check=True)
    results = warpglass.simulate(capture)

    step = warmed_up_layer()
    with kineto.profile() as profiler:
        with torch.profiler.record_function(LAYER):
            kineto.replay(results)
            step()
        torch.cuda.synchronize()
    profiler.export_chrome_trace(str(trace))

    events = sorted(
        (e for e in json.loads(trace.read_text())["traceEvents"] if e.get("ph") == "X"), key=lambda e: e["ts"]
    )
    measured = [event for event in events if event.get("cat") == "kernel"]
    twins = [event for event in events if event["name"].startswith("[simulated] ") and "cycles" in event["args"]]
    if not measured or len(measured) != len(twins):
        sys.exit(f"{trace} has {len(measured)} measured kernels and {len(twins)} twins")
    print("measured us  simulated us  kernel")
    for real, twin in zip(measured, twins, strict=True):
        print(f"{real['dur']:11.2f}  {twin['dur']:12.2f}  {real['name'][:80]}")

    # By name, not by total: the first measured kernel's time can be listed under two of PyTorch's events.
    if any(kernel.name.startswith("[simulated] ") for event in profiler.events() for kernel in event.kernels):
        sys.exit("a twin's time was charged to an operator")
    print(f"Open {trace} in Perfetto.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run_for_capture() if sys.argv[1] == "--child" else main(Path(sys.argv[1]))
