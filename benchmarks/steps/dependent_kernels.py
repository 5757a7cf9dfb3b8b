"""Triton kernels that use programmatic dependent launch: each does what it can before it waits for its input."""

import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait

ROWS_OF_A_BLOCK = 4


@triton.jit
def _rms_norm(x: tl.tensor, gain: tl.tensor, y: tl.tensor, width: tl.constexpr) -> None:
    gdc_launch_dependents()
    columns = tl.arange(0, width)
    scale = tl.load(gain + columns).to(tl.float32)
    gdc_wait()
    row = tl.load(x + tl.program_id(0) * width + columns).to(tl.float32)
    tl.store(y + tl.program_id(0) * width + columns, row * scale * tl.rsqrt(tl.sum(row * row) / width + 1e-6))


@triton.jit
def _matrix_vector(matrix: tl.tensor, x: tl.tensor, y: tl.tensor, width: tl.constexpr, height: tl.constexpr) -> None:
    rows, columns = tl.program_id(0) * height + tl.arange(0, height), tl.arange(0, width)
    weights = tl.load(matrix + rows[:, None] * width + columns[None, :])
    gdc_wait()
    gdc_launch_dependents()
    tl.store(y + rows, tl.sum(weights.to(tl.float32) * tl.load(x + columns).to(tl.float32)[None, :], 1))


def rms_norm(x: torch.Tensor, gain: torch.Tensor, is_dependent: bool = True) -> torch.Tensor:
    y = torch.empty_like(x)
    _rms_norm[(x.shape[0],)](x, gain, y, x.shape[1], launch_pdl=is_dependent)
    return y


def matrix_vector(matrix: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    y = x.new_empty(matrix.shape[0])
    _matrix_vector[(len(y) // ROWS_OF_A_BLOCK,)](matrix, x, y, matrix.shape[1], ROWS_OF_A_BLOCK, launch_pdl=True)
    return y
