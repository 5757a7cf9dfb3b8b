"""A changed GPU moves a kernel's own cycles the right way, by a plausible amount."""

import json
from pathlib import Path

import pytest

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"


@pytest.fixture
def run(warpglass, tmp_path):
    def simulate(launch, *settings):
        options = [word for setting in ("launch.profiler_overhead=0", *settings) for word in ("--set", setting)]
        warpglass("sim", LAUNCHES / launch, "--threads", 1, "--json", tmp_path / "results.json", *options)
        (kernel,) = json.loads((tmp_path / "results.json").read_text())["kernels"]
        return kernel["counters"] | {"cycles": kernel["cycles"]}

    return simulate


@pytest.mark.parametrize(
    ("launch", "setting", "least", "most"),
    [
        ("saxpy", "dram.clock=1310", 1.5, 2.0),
        ("divergent", "dram.clock=1310", 0.99, 1.01),
        ("divergent", "chip.sms=66", 1.3, 2.0),
        ("saxpy", "l2.partitions=1", 0.8, 0.99),
        ("triton_gemm", "crossbar.coalescer_merges=1", 1.05, 1.7),
        ("triton_gemm", "tensor.rate=512", 1.6, 4.0),
        ("saxpy_small", "tensor.rate=1024", 1.0, 1.0),
    ],
)
def test_cycles_follow_the_change(run, launch, setting, least, most):
    assert least <= run(launch, setting)["cycles"] / run(launch)["cycles"] <= most


def test_a_smaller_l2_sends_a_reread_working_set_to_dram(run):
    whole, small = run("l2_reread"), run("l2_reread", "l2.size=2")
    assert small["dram__sectors_read.sum"] > 4 * whole["dram__sectors_read.sum"]
    assert 1.1 < small["cycles"] / whole["cycles"] < 3


@pytest.mark.parametrize("launch", ["spinlock", "look_back_scan", "async_pingpong", "cluster_histogram"])
@pytest.mark.parametrize(
    "settings", [("chip.sms=66",), ("chip.sms=4", "chip.gpcs=1", "chip.unclustered_sms=0", "sm.blocks=2")]
)
def test_kernels_that_wait_for_each_other_finish_on_fewer_sms(run, launch, settings):
    assert run(launch, *settings)["cycles"] >= 0.8 * run(launch)["cycles"]
