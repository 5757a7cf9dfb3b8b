"""An ordinary Triton script, which tunes and times a matmul: warpglass run -- python autotuned_matmul.py"""

import torch
import triton
import triton.language as tl

TILINGS = [triton.Config({"TILE": tile}, num_warps=warps) for tile, warps in ((256, 8), (64, 4), (16, 1))]


@triton.autotune(TILINGS, key=["n"])
@triton.jit
def matmul(a, b, c, n, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)
    total = tl.zeros((TILE, 64), tl.float32)
    for k in range(0, n, 32):
        depths = k + tl.arange(0, 32)
        total = tl.dot(tl.load(a + rows * n + depths), tl.load(b + depths[:, None] * n + columns), total)
    tl.store(c + rows * n + columns, total)


def main() -> None:
    n, device = 512, triton.runtime.driver.active.get_active_torch_device()
    a, b = torch.randn(2, n, n, device=device).half()
    c = torch.empty(n, n, device=device)
    milliseconds = triton.testing.do_bench(lambda: matmul[lambda meta: (n // meta["TILE"], n // 64)](a, b, c, n))
    torch.testing.assert_close(c, a.float() @ b.float(), atol=1e-3, rtol=1e-3)
    print(f"correct, in {1000 * milliseconds:.2f} us with tiles of {matmul.best_config.kwargs['TILE']} rows")


if __name__ == "__main__":
    main()
