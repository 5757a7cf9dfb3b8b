import linecache

import numpy as np
import pytest
from api_support import ROOT, need, need_api, private_cache, run_python  # noqa: F401

triton, tl = need("triton"), need("triton.language")
wg = need_api("nvdisasm")


@triton.jit
def softmax(source, out, stride, step, columns, scale, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    places = tl.program_id(0) * stride + offsets * step
    row = tl.load(source + places, offsets < columns, -float("inf")) * scale
    powers = tl.exp(row - tl.max(row))
    tl.store(out + places, powers / tl.sum(powers), offsets < columns)


@triton.jit
def copy_tile(source, out, rows):
    tiles = tl.make_tensor_descriptor(source, [rows, 64], [64, 1], [16, 64])
    places = tl.arange(0, 16)[:, None] * 64 + tl.arange(0, 64)
    tl.store(out + tl.program_id(0) * 1024 + places, tiles.load([tl.program_id(0) * 16, 0]))


@pytest.mark.parametrize(("columns", "skipped"), [(256, 0), (201, 1)])
def test_aligned_and_unaligned_arguments(columns, skipped):
    source = np.random.default_rng(0).standard_normal(8 * columns + 1, np.float32)[skipped:][: 8 * columns]
    out = np.zeros((8, columns), np.float32)
    kernel = wg.compile_triton(softmax, BLOCK=256, num_warps=2)
    launch = kernel.launch(source, out, columns, 1, columns, 0.5, grid=lambda values: len(values["out"]))
    powers = np.exp(0.5 * source.reshape(out.shape))
    np.testing.assert_allclose(out, powers / powers.sum(1, keepdims=True), rtol=1e-5)
    assert launch.timing.block == (64, 1, 1)


def test_a_launch_takes_plugins():
    source, out = np.zeros(256, np.float32), np.zeros(256, np.float32)
    chosen = {"overrides": {"l1.replacement": "srrip"}, "plugins": ROOT / "examples/policies/srrip.cpp"}
    launch = wg.compile_triton(softmax, BLOCK=256).launch(source, out, 0, 1, 256, 1.0, grid=264, **chosen)
    assert launch.timing.counters["l1.srrip.reuses"] > 0


def test_a_tensor_map_made_by_the_kernel():
    source, out = np.arange(20 * 64, dtype=np.float32).reshape(20, 64), np.ones((32, 64), np.float32)
    wg.compile_triton(copy_tile).launch(source, out, 20, grid=2)
    np.testing.assert_array_equal(out, np.pad(source, ((0, 12), (0, 0))))


@triton.jit
def double_tile(source, out):
    out.store([0, 0], source.load([16, 0]) * 2)


def test_tritons_own_descriptors_of_bfloat16_tensors():
    torch, describe = need("torch"), need("triton.tools.tensor_descriptor").TensorDescriptor.from_tensor
    source, out = torch.randn(32, 128).bfloat16(), torch.zeros(16, 128).bfloat16()
    wg.compile_triton(double_tile).launch(describe(source, [16, 128]), describe(out, [16, 128]), grid=1)
    assert torch.equal(out, source[16:] * 2)


def test_the_matmul_example():
    assert run_python(ROOT / "examples/no_gpu/triton_matmul.py").stdout.count("correct") == 2


def test_mistakes_are_named():
    data = np.zeros(16, np.float32)
    with pytest.raises(wg.ArgumentError, match="num_wraps is neither"):
        wg.compile_triton(softmax, num_wraps=4)
    with pytest.raises(wg.ArgumentError, match="missing a required argument: 'scale'"):
        wg.compile_triton(softmax, BLOCK=16).launch(data, data, 16, 1, 16, grid=1)
    with pytest.raises(wg.ArgumentError, match="argument 'out' must be an array"):
        wg.compile_triton(softmax, BLOCK=16).launch(data, "out", 16, 1, 16, 1.0, grid=1)
    with pytest.raises(wg.CompileError, match=r"(?s)tl.arange\(0, BLOCK\).*power of 2"):
        wg.compile_triton(softmax, BLOCK=15).launch(data, data, 16, 1, 16, 1.0, grid=1)


def test_counts_and_advice_name_the_kernels_own_lines():
    source, out = np.ones(132 * 1024 * 8, np.float32), np.zeros(132 * 1024 * 8, np.float32)
    kernel = wg.compile_triton(softmax, BLOCK=1024)
    timing = kernel.launch(source, out, 8192, 8, 1024, 0.5, grid=132, detail=True, advise=True).timing
    assert {row["file"] for row in timing.lines()} == {__file__}
    accessing = [linecache.getline(__file__, row["line"]).strip()[:13] for row in timing.lines() if row["sectors"]]
    assert accessing == ["row = tl.load", "tl.store(out "]
    assert (timing.advice[0].cause, timing.advice[0].file) == ("uncoalesced_access", __file__)
