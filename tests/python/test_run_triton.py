import collections
import json
import math
import re
import sys

import numpy as np
import pytest
from api_support import ROOT, need, need_api, private_cache, run_python  # noqa: F401

torch, triton, tl = need("torch"), need("triton"), need("triton.language")
gluon, gl = need("triton.experimental.gluon"), need("triton.experimental.gluon.language")
wg = need_api("nvdisasm")
EXAMPLE = ROOT / "examples/no_gpu/autotuned_matmul.py"
Strides = collections.namedtuple("Strides", "row column")


@pytest.fixture
def gpu():
    return wg.enable_triton()


@triton.heuristics({"BLOCK": lambda values: triton.next_power_of_2(values["n"])})
@triton.jit
def affine(x, out, n, factor=1.0, shift=0.0, BLOCK: tl.constexpr = 0):
    places = tl.program_id(0) * n + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < n
    tl.store(out + places, tl.load(x + places, inside) * factor + shift, inside)


@triton.jit
def gather(pair, strides):
    places = tl.arange(0, 16)
    tl.store(pair[1] + places, tl.load(pair[0] + places // 4 * strides.row + places % 4 * strides.column))


@gluon.jit
def increment(x):
    places = gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [4], [0]))
    gl.store(x + places, gl.load(x + places) + 1)


@triton.jit
def follow(table, out):
    tl.store(out, tl.load(tl.load(table).to(tl.pointer_type(tl.float32)) + 2))


def tuned_accumulation():
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in ((16384, 1), (256, 4), (8192, 1))]

    @triton.autotune(configs, key=[])
    @triton.jit
    def accumulate(x, BLOCK: tl.constexpr):
        for start in range(0, BLOCK, 256):
            places = tl.program_id(0) * BLOCK + start + tl.arange(0, 256)
            tl.store(x + places, tl.load(x + places) + 1)

    return accumulate


def tiles_of(x):
    return lambda meta: (len(x) // meta["BLOCK"],)


def test_an_autotuned_script_under_the_command(warpglass, tmp_path):
    done = warpglass("run", "--gpu", "h200", "--json", tmp_path / "r.json", "--", sys.executable, EXAMPLE)
    results = json.loads((tmp_path / "r.json").read_text())
    warm_up, timed = results["kernels"]
    microseconds = float(re.fullmatch(r"correct, in (\S+) us with tiles of (?:16|64) rows\n", done.stdout)[1])
    between_ends = timed["start_ns"] + timed["time_ns"] - warm_up["time_ns"]
    assert results["gpu"] == "H200" and microseconds == pytest.approx(between_ends / 1000, abs=0.01)
    assert timed["counters"]["dram__sectors_read.sum"] >= 2 * 512 * 512 * 2 / 32


def test_without_timing_the_first_configuration_runs(warpglass):
    assert "tiles of 256 rows" in warpglass("run", "--no-timing", "--", sys.executable, EXAMPLE).stdout


def test_heuristics_keywords_views_and_arrays(gpu):
    x = torch.arange(61.0)
    out = np.zeros(60, np.float32)
    affine[(3,)](x[1:], out, 20, shift=2.0)
    affine[(0,)](x, out, 20)
    np.testing.assert_array_equal(out, np.arange(3, 63))
    (launch,) = gpu.results()
    assert launch.grid == (3, 1, 1) and gpu.time_ns == launch.time_ns


def test_tuples_and_gluon(gpu):
    x, out = torch.arange(128.0), torch.zeros(16)
    increment[(1,)](x)
    gather[(1,)]((x, out), Strides(1, 4))
    assert torch.equal(out, torch.arange(1.0, 17).reshape(4, 4).T.ravel())


def test_a_tensor_stays_in_the_cache(gpu):
    x = torch.zeros(128)
    increment[(1,)](x)
    increment[(1,)](x)
    assert [launch.counters["dram__sectors_read.sum"] >= 16 for launch in gpu.results()] == [True, False]


def test_a_table_of_pointers(gpu):
    x, out = torch.arange(4.0), torch.zeros(1)
    follow[(1,)](torch.tensor([x.data_ptr()]), out)
    assert out.item() == 2


def test_the_autotuner_ranks_by_simulated_time_and_changes_nothing(gpu):
    x, kernel = torch.zeros(16384), tuned_accumulation()
    kernel[tiles_of(x)](x)
    assert torch.equal(x, torch.ones(16384)) and len(gpu.results()) == 1
    times = {config.kwargs["BLOCK"]: time[0] for config, time in kernel.configs_timings.items()}
    assert kernel.best_config.kwargs["BLOCK"] == 256 and times[256] < times[8192] < times[16384]


def test_queries_and_benchmarks_follow_the_gpu():
    x = torch.zeros(1 << 18)
    times = []
    for sms in (4, 64):
        wg.enable_triton("h100", {"chip.sms": sms})
        assert triton.runtime.driver.active.utils.get_device_properties(0)["multiprocessor_count"] == sms
        assert torch.cuda.get_device_properties(0).multi_processor_count == sms
        times.append(triton.testing.do_bench(lambda: affine[(256,)](x, x, 1024), quantiles=[0.5, 0.2])[0])
    assert times[0] > 2 * times[1]
    assert math.isnan(triton.testing.do_bench(lambda: x + 1))


def test_a_fault_names_the_line_and_the_parameters(gpu):
    with pytest.raises(wg.KernelError, match=r"(?s)test_run_triton.py:\d+.*stray.*argument 'out' of affine is at"):
        affine[(2,)](torch.zeros(40), torch.zeros(20), 20)
    assert not gpu.results().complete


def test_compile_triton_takes_the_same_kernels():
    x, out = np.arange(128, dtype=np.float32), np.zeros(16, np.float32)
    wg.compile_triton(increment).launch(x, grid=1)
    wg.compile_triton(gather).launch((x, out), Strides(1, 4), grid=1)
    wg.compile_triton(affine).launch(out, out, 16, shift=2.0, grid=1)
    np.testing.assert_array_equal(out, np.arange(3, 19).reshape(4, 4).T.ravel())
    zeros = np.zeros(16384, np.float32)
    assert wg.compile_triton(tuned_accumulation()).launch(zeros, grid=tiles_of(zeros)).timing.blocks == 64
    assert (zeros == 1).all()
    with pytest.raises(wg.KernelError, match="argument 'x' of increment is at"):
        wg.compile_triton(increment).launch(out, grid=1)


def test_compile_triton_leaves_the_driver_as_it_was():
    check = "import triton; assert triton.runtime.driver._active is None"
    run_python(
        "-c", f"import runpy; runpy.run_path({str(ROOT / 'examples/no_gpu/triton_matmul.py')!r})['main'](); {check}"
    )


@triton.jit
def overlap(x):
    tl.store(x + tl.arange(0, 128), tl.program_id(0))


def test_launches_are_checked_on_request(gpu):
    with pytest.raises(wg.InputError, match="check=True"):
        gpu.findings()
    checking = wg.enable_triton(check=True)
    x = torch.zeros(128, dtype=torch.int32)
    overlap[(1,)](x)
    assert checking.findings().launches == 1 and not checking.findings().errors
    overlap[(2,)](x)
    (race,) = checking.findings().errors
    assert (race.launch, race.space, {access.block for access in race.accesses}) == (1, "global", {0, 1})
    assert race.accesses[0].file == __file__
