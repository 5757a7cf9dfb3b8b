"""Builds the programs of tests/programs, which check themselves."""

import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
RUNTIME_CASES = ["memory", "boxes", "symbols", "heap", "streams", "graphs", "launches", "overrun"]
FAULTS = {"stray": "stray address", "misaligned": "misaligned address", "assertion": "how != 2", "trap": "trapped"}
DRIVER_CASES = ["modules", "tensor_maps"]
DRIVER_OPTIONS = ["-arch=sm_90a", "-lcuda", "-lnvrtc"]


def build(source, folder, *options, nvcc="nvcc", runtime="shared"):
    program = Path(folder, Path(source).stem)
    subprocess.run([nvcc, "-std=c++20", "-cudart", runtime, PROGRAMS / source, *options, "-o", program], check=True)
    return program
