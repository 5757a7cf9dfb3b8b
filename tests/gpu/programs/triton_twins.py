"""Launches two compilations of one Triton kernel in turn: modules that differ in code, but not in the kernel's name."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale(x, FACTOR: tl.constexpr):
    at = x + tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(at, tl.load(at) * FACTOR + 1)


values = (torch.arange(4096, dtype=torch.float32) % 61).cuda()
for factor in (3, 5):
    scale.warmup(values, factor, grid=(16,))._init_handles()
for factor in (3, 5, 3):
    scale[(16,)](values, factor)
print(values.cpu().sum().item())
