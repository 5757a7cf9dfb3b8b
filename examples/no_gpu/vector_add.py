"""Compiles a CUDA kernel, runs it with no GPU, checks its answer, and times it on two GPUs."""

import numpy as np
import warpglass

add = warpglass.compile_cuda("""
__global__ void add(const float* a, const float* b, float* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}
""")

n = 1_000_000
a, b = np.random.default_rng(0).random((2, n), np.float32)
total = np.zeros(n, np.float32)

for gpu in ("h100", "h200"):
    launch = add.launch(a, b, total, n, grid=(n + 255) // 256, block=256, gpu=gpu)
    np.testing.assert_array_equal(total, a + b)
    print(f"{gpu}: correct, {launch.timing.time_ns / 1000:.2f} us")
