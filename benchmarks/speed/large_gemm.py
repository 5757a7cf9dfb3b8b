#!/usr/bin/env python3
"""Writes the snapshot of a large bf16 GEMM with no GPU, for measuring the simulator's time and memory with speed.py.

The kernel is the demo's TMA and WGMMA product, with FP32 results. It needs nvcc, nvdisasm and the `warpglass` package.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import numpy as np
import warpglass
from numpy.typing import NDArray

DEMO = Path(__file__).resolve().parents[2] / "examples" / "demo"
# These repeat the kernel's constants; the check of the first tile fails if they drift.
TILE, TILE_DEPTH, STAGES, THREADS = 128, 64, 4, 288
SHARED_BYTES = STAGES * 2 * TILE * TILE_DEPTH * 2 + 1024


def compile_gemm(size: int) -> warpglass.Kernel:
    source = re.sub(r"\b(kRows|kColumns|kDepth) = \d+", rf"\1 = {size}", (DEMO / "demo.cu").read_text())
    return warpglass.compile_cuda(source, "gemm_tma_wgmma", options=[f"-I{DEMO}"])


def operand(size: int, period: int) -> NDArray[np.float32]:
    """Small integers: bf16 holds them, their sums are exact in any order, and they compress well."""
    return np.resize(np.arange(period, dtype=np.float32) - period // 2, (size, size))


def bf16_tiles(values: NDArray[np.float32]) -> warpglass.TensorMap:
    bits = (values.view(np.uint32) >> 16).astype(np.uint16)
    return warpglass.TensorMap(bits, (TILE, TILE_DEPTH), swizzle=128)


def write_snapshot(folder: Path, size: int) -> None:
    a, b, c = operand(size, 31), operand(size, 29), np.zeros((size, size), np.float32)
    # A snapshot holds the memory from before its launch, so one block is enough to make it.
    launch = compile_gemm(size).launch(
        bf16_tiles(a), bf16_tiles(b), c, grid=1, block=THREADS, shared_bytes=SHARED_BYTES
    )
    if not np.array_equal(c[:TILE, :TILE], a[:TILE] @ b[:TILE].T):
        sys.exit("the first tile of the product is wrong")
    launch.save_snapshot(folder)
    description = folder / "launch.json"
    whole_grid = {"grid": [size // TILE, size // TILE, 1]}
    description.write_text(json.dumps(json.loads(description.read_text()) | whole_grid, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="gets the snapshot")
    parser.add_argument("--size", type=int, default=8192, help="rows, columns and depth (default: %(default)s)")
    options = parser.parse_args()
    if options.size <= 0 or options.size % TILE:
        parser.error(f"--size must be a positive multiple of {TILE}")
    write_snapshot(options.folder, options.size)


if __name__ == "__main__":
    main()
