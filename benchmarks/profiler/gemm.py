"""The bf16 product of docs/profiler.md's overlay: nine launches, each with a cold L2 and an idle GPU around it."""

import time

import torch

a, b, c = torch.randn(3, 4096, 4096, device="cuda", dtype=torch.bfloat16)
larger_than_l2 = torch.empty(64 << 20, device="cuda")
for _ in range(9):
    for step in (larger_than_l2.sum, lambda: torch.matmul(a, b.T, out=c)):
        step()
        torch.cuda.synchronize()
        time.sleep(0.0003)
