import functools
import struct
from pathlib import Path

import numpy as np
import pytest
from api_support import need_api, private_cache  # noqa: F401

wg = need_api("nvcc", "ptxas", "nvdisasm")
SOURCE = Path(__file__).with_name("api_kernels.cu")

PTX = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry put(.param .u64 out, .param .f32 value) {
  .reg .b64 address; .reg .f32 number;
  ld.param.u64 address, [out]; ld.param.f32 number, [value];
  st.f32 [address], number;
  ret;
}
"""


@functools.cache
def echo():
    return wg.compile_cuda(SOURCE, "echo")


@functools.cache
def kernel(name):
    return wg.load_cubin(echo().cubin, name)


def floats(count=64):
    return np.arange(count, dtype=np.float32)


def test_a_launch_changes_its_arrays_and_its_snapshot_times_the_same(warpglass, tmp_path):
    source, out = floats(1000), floats(1000)
    launch = kernel("scale").launch(source, out, 3, 999, grid=8, block=128)
    np.testing.assert_array_equal(out, [*source[:999] * 3, 999])

    launch.save_snapshot(tmp_path / "saved")
    assert wg.simulate(tmp_path / "saved")[0] == launch.timing
    warpglass("emulate", tmp_path / "saved", "--write-memory", tmp_path / "memory")
    assert (tmp_path / "memory").read_bytes().endswith(source.tobytes() + out.tobytes())


def test_arrays_from_the_host_start_in_l2():
    cold, warm = (
        kernel("scale").launch(floats(4096), floats(4096), 1, 4096, grid=16, block=256, from_host=copied).timing
        for copied in (False, True)
    )
    assert (cold.host_copies, warm.host_copies) == ((), (16384, 16384))
    assert warm.cycles < cold.cycles


def test_views_of_one_array_share_memory():
    data = floats()
    kernel("scale").launch(data[1:], data[33:], 2.0, 31, grid=1, block=32)
    np.testing.assert_array_equal(data, [*range(33), *range(2, 64, 2)])


def test_each_kind_of_scalar_arrives():
    out = np.zeros(7)
    echo().launch(out, -5, 1 << 40, 2, True, struct.pack("if", 7, 0.5), None, grid=1, block=1)
    assert list(out) == [-5, 1 << 40, 2, 1, 7, 0.5, 1]


def test_a_template_with_shared_memory_atomics_and_variables():
    values, total = np.arange(512, dtype=np.int32), np.zeros(1, np.int32)
    kernel("sum<128>").launch(values, total, grid=4, block=128, shared_bytes=512)
    assert total[0] == (values * 3 + 100).sum()


def test_printf_reaches_pythons_output(capsys):
    kernel("greet").launch(grid=2, block=1)
    assert capsys.readouterr().out == "block 0\nblock 1\n"


def test_ptx():
    out = floats(1)
    wg.compile_ptx(PTX).launch(out, 5, grid=1, block=1)
    assert out[0] == 5


@pytest.mark.parametrize(("name", "swizzle"), [("tile_by_value", 0), ("tile_by_pointer", 128)])
def test_a_tensor_map_cuts_a_tile_and_fills_what_lies_outside(name, swizzle):
    matrix, out = floats(20 * 64).reshape(20, 64)[:, :48], floats(256)
    kernel(name).launch(wg.TensorMap(matrix, (8, 32), swizzle=swizzle), 15, 24, out, grid=1, block=256)
    chunks = np.pad(matrix[15:, 24:], ((0, 3), (0, 8))).reshape(8, 8, 4)
    expected = [[chunks[row, chunk ^ (row if swizzle else 0)] for chunk in range(8)] for row in range(8)]
    np.testing.assert_array_equal(out, np.ravel(expected))


@pytest.mark.parametrize(
    ("array", "box", "swizzle", "message"),
    [
        (floats().reshape(8, 8), (8,), 0, "as many"),
        (floats().reshape(8, 8), (8, 300), 0, "from 1 to 256"),
        (floats().reshape(8, 8).T, (8, 8), 0, "contiguous"),
        (floats(60).reshape(10, 6), (4, 4), 0, "multiples of 16"),
        (floats(), (64,), 128, "no wider"),
    ],
)
def test_a_tensor_map_that_cuda_would_refuse(array, box, swizzle, message):
    with pytest.raises(wg.ArgumentError, match=message):
        wg.TensorMap(array, box, swizzle=swizzle)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((floats(), floats(), 1.0), "scale takes 4 arguments, not 3"),
        ((np.zeros(64), floats(), 1.0, 64), r"argument 1 of scale takes `float const\*`.* array of float64"),
        ((floats(), [0.0], 1.0, 64), "argument 2 .* list, not an array"),
        ((floats(), floats()[::-1], 1.0, 64), "argument 2 .* backwards"),
        ((floats(), floats(), floats(), 64), "argument 3 .* an array"),
        ((floats(), floats(), 1.0, 64.0), "argument 4 of scale takes `int`.* float"),
        ((floats(), floats(), 1.0, 1 << 31), "argument 4 .* does not fit"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(wg.ArgumentError, match=message):
        kernel("scale").launch(*arguments, grid=1, block=64)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"grid": 1}, "needs a block size"),
        ({"grid": 1.5, "block": 1}, "the grid must be"),
        ({"grid": 1, "block": 2048}, "too large"),
        ({"grid": 1, "block": 32, "shared_bytes": 1 << 20}, "shared"),
    ],
)
def test_a_wrong_shape(shape, message):
    with pytest.raises(wg.InputError, match=message):
        kernel("scale").launch(floats(), floats(), 1, 1, **shape)


def test_an_access_out_of_bounds_says_where_and_changes_nothing():
    out = floats(63)
    with pytest.raises(wg.KernelError, match=r"(?s)api_kernels.cu:7.*argument 2 of scale is at 0x\w+, 252 bytes"):
        kernel("scale").launch(floats(), out, 2, 64, grid=2, block=32)
    np.testing.assert_array_equal(out, floats(63))


def test_a_read_only_array_stays_so():
    out = np.frombuffer(bytes(256), np.float32)
    with pytest.raises(wg.KernelError, match="argument 2 of scale, which is read-only"):
        kernel("scale").launch(floats(), out, 2, 64, grid=1, block=64)
    assert not out.any()


@pytest.mark.parametrize(("name", "message"), [(None, "name one"), ("sum", "sum<128>.*sum<64>"), ("scal", "scale")])
def test_an_unclear_name_lists_the_kernels(name, message):
    with pytest.raises(wg.InputError, match=message):
        kernel(name)


def test_a_compile_error_gives_the_line():
    with pytest.raises(wg.CompileError, match=r"kernel.cu\(2\).*nowhere"):
        wg.compile_cuda("__global__ void broken(int* out) {\n  *out = nowhere;\n}")


def test_a_missing_compiler_or_file(monkeypatch):
    with pytest.raises(wg.InputError, match="cannot read my absent.cu"):
        wg.compile_cuda("my absent.cu")
    monkeypatch.setenv("WARPGLASS_NVCC", "no-such-nvcc")
    with pytest.raises(wg.CompileError, match="WARPGLASS_NVCC names no-such-nvcc"):
        wg.compile_cuda(SOURCE)
