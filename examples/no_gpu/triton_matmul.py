"""Checks a Triton matmul that uses Hopper's TMA and WGMMA, and compares two tilings, with no GPU."""

import numpy as np
import triton
import triton.language as tl
import warpglass


@triton.jit
def matmul(a, b, c, depth, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr):
    row, column = tl.program_id(0) * TILE_M, tl.program_id(1) * TILE_N
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for k in range(0, depth, TILE_K):
        total = tl.dot(a.load([row, k]), b.load([k, column]), total)
    c.store([row, column], total)


def main() -> None:
    m, n, depth = 512, 512, 512
    random = np.random.default_rng(0)
    a = random.standard_normal((m, depth)).astype(np.float16)
    b = random.standard_normal((depth, n)).astype(np.float16)
    expected = a.astype(np.float64) @ b.astype(np.float64)

    for tile_m, tile_n, tile_k in ((64, 64, 64), (128, 128, 64)):
        c = np.zeros((m, n), np.float32)
        kernel = warpglass.compile_triton(matmul, TILE_M=tile_m, TILE_N=tile_n, TILE_K=tile_k, num_warps=4)
        timing = kernel.launch(
            warpglass.TensorMap(a, (tile_m, tile_k)),
            warpglass.TensorMap(b, (tile_k, tile_n)),
            warpglass.TensorMap(c, (tile_m, tile_n)),
            depth,
            grid=(triton.cdiv(m, tile_m), triton.cdiv(n, tile_n)),
        ).timing
        np.testing.assert_allclose(c, expected, atol=1e-3)
        print(
            f"{tile_m} x {tile_n} tiles: correct, {timing.time_ns / 1000:.2f} us in {timing.blocks} blocks, "
            f"tensor cores {timing.utilisation['tensor']:.1%} busy"
        )


if __name__ == "__main__":
    main()
