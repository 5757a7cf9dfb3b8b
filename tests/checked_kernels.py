"""Builds and launches the kernels of tests/programs/synchronised.cu and hazards.cu."""

import re
import subprocess
from pathlib import Path

import numpy
import warpglass
from cuda_programs import PROGRAMS

BLOCKS, THREADS, ELEMENTS = 4, 128, 65536


def names_in(source: str) -> list[str]:
    return re.findall(r"^KERNEL\((\w+)", (PROGRAMS / source).read_text(), re.MULTILINE)


def build(source: str, folder: Path) -> Path:
    cubin = folder / Path(source).with_suffix(".cubin")
    subprocess.run(
        ["nvcc", "-std=c++20", "-arch=sm_90a", "-cubin", "-lineinfo", PROGRAMS / source, "-o", cubin], check=True
    )
    return cubin


def arrays() -> list[numpy.ndarray]:
    return [numpy.arange(ELEMENTS, dtype="f4"), numpy.zeros(ELEMENTS, "f4"), numpy.zeros(ELEMENTS, "i4")]


def launch(cubin: Path, name: str, blocks: int = BLOCKS) -> "warpglass.Launch":
    return warpglass.load_cubin(cubin, name).launch(*arrays(), grid=blocks, block=THREADS)
