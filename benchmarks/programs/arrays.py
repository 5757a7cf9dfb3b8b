"""Programs of the array libraries JAX and CuPy."""

import os
import tempfile
from collections.abc import Callable
from typing import Any

import torch
from registry import Run, data, indices, program

# JAX must leave memory to the other libraries, and choose the same kernels in every run.
os.environ |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "XLA_FLAGS": "--xla_gpu_autotune_level=0"}
# Its compiler may crash under Nsight Compute, so that run finds the code of an earlier one.
os.environ |= {
    "JAX_COMPILATION_CACHE_DIR": os.path.join(tempfile.gettempdir(), "warpglass-jax"),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
}


def compiled(function: Callable[..., Any], *shapes: tuple[int, ...], dtype: str = "float32") -> Run:
    import jax

    inputs = [jax.numpy.asarray(data(*shape, dtype=torch.float32).cpu().numpy(), dtype) for shape in shapes]
    step = jax.jit(function)
    return lambda: jax.block_until_ready(step(*inputs))


@program("tuning")
def jax_perceptron_training() -> Run:
    import jax

    def loss(weights: Any, batch: Any) -> Any:
        for weight in weights:
            batch = jax.nn.gelu(jax.nn.standardize(batch) @ weight)
        return jax.nn.logsumexp(batch, 1).mean()

    def step(batch: Any, *weights: Any) -> Any:
        return jax.tree.map(lambda weight, slope: weight - slope / 64, weights, jax.grad(loss)(weights, batch))

    return compiled(step, (1024, 784), (784, 1024), (1024, 1024), (1024, 256))


@program("tuning")
def jax_attention() -> Run:
    import jax

    def loss(q: Any, k: Any, v: Any) -> Any:
        return (jax.nn.dot_product_attention(q, k, v, is_causal=True) ** 2).sum()

    return compiled(jax.grad(loss, (0, 1, 2)), *[(2, 512, 8, 64)] * 3, dtype="bfloat16")


@program("aside")
def jax_particles() -> Run:
    import jax

    def energy(places: Any) -> Any:
        squares = ((places[:, None] - places) ** 2).sum(-1) + 1
        return (squares**-6 - squares**-3).sum()

    def step(places: Any, speeds: Any) -> Any:
        for _ in range(3):
            speeds = speeds - jax.grad(energy)(places) / 128
            places = places + speeds / 128
        return places, jax.numpy.sort(jax.numpy.linalg.norm(speeds, axis=1)).cumsum()

    return compiled(step, (1536, 3), (1536, 3))


def cupy_data(*shape: int, dtype: torch.dtype = torch.float32) -> Any:
    import cupy

    return cupy.from_dlpack(data(*shape, dtype=dtype))


@program("tuning")
def cupy_spectral_flow() -> Run:
    import cupy

    field, damping = cupy_data(512, 512, dtype=torch.float64), cupy_data(512, 257, dtype=torch.float64)

    def run() -> object:
        smooth = cupy.fft.irfft2(cupy.fft.rfft2(field) * cupy.exp(-cupy.abs(damping)))
        laplacian = smooth[2:, 1:-1] + smooth[:-2, 1:-1] + smooth[1:-1, 2:] + smooth[1:-1, :-2] - 4 * smooth[1:-1, 1:-1]
        return cupy.ascontiguousarray(laplacian.T).std(0), laplacian.max()

    return run


@program("tuning")
def cupy_group_by() -> Run:
    import cupy

    keys, values = cupy.from_dlpack(indices(400_000, below=300).int()), cupy_data(400_000)

    def run() -> object:
        sums, few = cupy.zeros(300, cupy.float32), cupy.zeros(8, cupy.int32)
        cupy.add.at(sums, keys, values)
        cupy.add.at(few, keys % 8, 1)
        order = cupy.argsort(keys)
        return cupy.cumsum(values[order]), cupy.searchsorted(keys[order], keys[:50_000])

    return run


@program("aside")
def cupy_image_filters() -> Run:
    import cupy
    from cupyx.scipy import ndimage

    picture = cupy_data(768, 1024)

    def run() -> object:
        smooth = ndimage.gaussian_filter(picture, 2)
        edges = cupy.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
        peaks = ndimage.maximum_filter(edges, 5) == edges
        return peaks.sum(1), ndimage.median_filter(edges[::2, ::2], 3), ndimage.zoom(smooth, 0.6, order=1).mean()

    return run
