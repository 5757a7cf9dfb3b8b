import functools
import json
from pathlib import Path

import numpy as np
import pytest
from api_support import ROOT, need_api, private_cache  # noqa: F401

wg = need_api("nvcc", "nvdisasm")
SOURCE = Path(__file__).with_name("advice_kernels.cu")
SMALL_GPU = {"chip.sms": 16}


@functools.cache
def cubin(mended):
    return wg.compile_cuda(SOURCE, "scale", options=[f"-DMENDED={int(mended)}"]).cubin


def launch(name, n, mended=False, grid=16, block=256, **options):
    arrays = np.ones(1 << 20, np.float32), np.zeros(1 << 20, np.float32)
    kernel = wg.load_cubin(cubin(mended), name)
    return kernel.launch(*arrays, n, grid=grid, block=block, overrides=SMALL_GPU, **options)


def line_of(cause):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(cause))


@pytest.mark.parametrize(
    ("cause", "name", "n", "shape"),
    [
        ("bank_conflicts", "transpose", 512, {"grid": (16, 16), "block": (32, 8)}),
        ("uncoalesced_access", "gather", 8, {"grid": 512}),
        ("spills", "relax", 16, {"grid": 64}),
        ("divergence", "branch", 256, {"grid": 128}),
        ("contended_atomics", "sum", 0, {"grid": 128}),
        ("exposed_latency", "stream", 64, {}),
        ("pipeline_wait", "stage", 64, {}),
        ("barrier_wait", "exchange", 256, {}),
        ("slow_producer", "fill", 4096, {}),
    ],
)
def test_the_first_advice_names_the_line_and_about_the_time_of_the_mended_kernel(cause, name, n, shape):
    advice = launch(name, n, advise=True, **shape).timing.advice[0]
    assert (advice.cause, advice.file, advice.line) == (cause, str(SOURCE), line_of(cause))
    assert advice.time_ns == pytest.approx(launch(name, n, mended=True, **shape).timing.time_ns, rel=0.25)


@pytest.mark.parametrize(
    ("cause", "evidence", "faulty", "mended"),
    [
        ("small_grid", "2 blocks for 16 SMs", {"grid": 2}, {"grid": 128}),
        ("low_occupancy", "100 KiB of shared memory", {"grid": 512, "shared_bytes": 100 << 10}, {"grid": 512}),
        ("low_occupancy", "Blocks of 32 threads", {"grid": 4096, "block": 32}, {"grid": 512}),
    ],
)
def test_advice_on_the_launch_names_no_line(cause, evidence, faulty, mended):
    advice = launch("scale", 1 << 17, advise=True, **faulty).timing.advice[0]
    assert (advice.cause, advice.line) == (cause, None) and evidence in advice.remedy
    assert advice.time_ns == pytest.approx(launch("scale", 1 << 17, **mended).timing.time_ns, rel=0.15)


def test_counts_by_line_charge_an_intrinsic_to_its_caller():
    timing = launch("gather", 8, detail=True).timing
    assert {row["file"] for row in timing.lines()} == {str(SOURCE)}
    (row,) = (row for row in timing.lines() if row["sectors"])
    assert row["line"] == line_of("uncoalesced_access")
    assert (row["requests"], row["sectors"], row["excess_sectors"]) == (2 * 128, (32 + 4) * 128, 28 * 128)
    assert sum(row["threads"] for row in timing.instructions()) == timing.counters["smsp__thread_inst_executed.sum"]
    with pytest.raises(wg.InputError, match="detail=True"):
        launch("gather", 8).timing.lines()


def test_a_notebook_shows_the_report_with_the_text_that_was_compiled(tmp_path):
    kernel = wg.compile_cuda(
        "__global__ void spread(float* out) {\n  out[blockIdx.x * 8192 + 32 * threadIdx.x] = 1;\n}"
    )
    done = kernel.launch(np.zeros(264 * 8192, np.float32), grid=264, block=256, detail=True, advise=True)
    assert "uncoalesced access at kernel.cu:2" in done.results.advice_text
    done.results.save_report(tmp_path / "page.html")
    for page in (done._repr_html_(), (tmp_path / "page.html").read_text()):
        assert "32 * threadIdx.x" in page and "sectors a request" in page
    assert "about:srcdoc" in done._repr_html_()


def test_the_command_and_python_give_the_same_advice(warpglass, tmp_path):
    done = warpglass("sim", ROOT / "demo", "--advise", "--threads", "1", "--json", tmp_path / "run.json")
    run, results = json.loads((tmp_path / "run.json").read_text()), wg.simulate(ROOT / "demo", advise=True, threads=3)
    assert done.stdout.strip().endswith(results.advice_text) and "bank conflicts at demo.cu:" in results.advice_text
    assert [[each["time_ns"] for each in kernel["advice"]] for kernel in run["kernels"]] == [
        [each.time_ns for each in kernel.advice] for kernel in results
    ]
    assert [each["cause"] for each in run["advice"]] == [each.cause for each in results.advice] == ["launch_gaps"]
    assert all("code" not in kernel for kernel in run["kernels"])


def test_python_gives_energy_and_times_a_sustained_run():
    plain = wg.simulate(ROOT / "demo", kernels="0")
    assert plain.energy_j == pytest.approx(plain.power_w * plain.time_ns / 1e9) == plain[0].energy_j
    assert plain.sustained_clock_mhz is None
    capped = wg.simulate(ROOT / "demo", overrides={"chip.power_limit": 300}, kernels="0", sustained=True, advise=True)
    assert capped.sustained_clock_mhz < 1900 and capped.power_w < 310 < plain.power_w
    assert "gemm_tma_wgmma" in capped.advice_text
