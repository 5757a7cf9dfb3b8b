"""A changed GPU moves a kernel's own cycles the right way, by a plausible amount."""

import json
import random
from pathlib import Path

import pytest

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"


@pytest.fixture
def run(warpglass, tmp_path):
    def simulate(launch, *settings):
        options = [word for setting in ("launch.profiler_overhead=0", *settings) for word in ("--set", setting)]
        warpglass("sim", LAUNCHES / launch, "--threads", 1, "--json", tmp_path / "results.json", *options)
        (kernel,) = json.loads((tmp_path / "results.json").read_text())["kernels"]
        return kernel["counters"] | {"cycles": kernel["cycles"], "time_ns": kernel["time_ns"]}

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


MORE = """
l2.size=100 l2.slices=96 l2.slices=160 l2.clock=2400 l2.slice_bandwidth=128 l2.far_bandwidth=1280
l2.fills_in_flight=2048 dram.bus_width=10240 dram.clock=4000 dram.banks=128 dram.queue=256 chip.sms=144 chip.sms=264
chip.sm_clock=2400 l1.size=512 l1.reads_in_flight=1536 l1.writes_in_flight=768 l1.queue=16 sm.registers=131072
sm.blocks=64 tensor.rate=4096 pipe.alu_interval=1 pipe.special_interval=4 crossbar.gpc_read_bandwidth=1280
crossbar.gpc_write_bandwidth=920 crossbar.sm_read_bandwidth=248 crossbar.sm_write_bandwidth=64
crossbar.coalescer_merges=8 tma.lines_in_flight=768 fetch.instruction_cache=128
"""
KINDS = """
async_pingpong bulk_copy cluster_histogram divergent ffma grid_sync histogram l2_reread local_array look_back_scan saxpy
saxpy_small spinlock triton_gemm triton_gemm_tma
"""
DRAWN = random.Random(1).sample([(launch, more) for launch in KINDS.split() for more in MORE.split()], 40)
# More tensor work lowers the clock, unless the supply grows too.
GOES_WITH = {"tensor.rate=4096": ["chip.tensor_load_rate=4096"]}
ONCE_SLOWER = [("histogram", "l2.slices=160"), ("triton_gemm", "chip.sms=264"), ("triton_gemm_tma", "chip.sms=264")]
# All the pairs that are slower. Their writes fill the link between L2's partitions, which more SMs do not widen.
BOUND_BY_THE_LINK = [("bulk_copy", "chip.sms=264"), ("local_array", "chip.sms=264")]


@pytest.mark.parametrize(("launch", "more"), [*DRAWN, *ONCE_SLOWER])
def test_more_of_a_resource_is_not_slower(run, launch, more):
    assert run(launch, more, *GOES_WITH.get(more, ()))["time_ns"] <= 1.03 * run(launch)["time_ns"]


@pytest.mark.parametrize(("launch", "more"), BOUND_BY_THE_LINK)
def test_the_exceptions_are_small_and_go_with_the_link(run, launch, more):
    assert run(launch, more)["time_ns"] <= 1.05 * run(launch)["time_ns"]
    assert run(launch, more, "l2.partitions=1")["time_ns"] <= 1.03 * run(launch, "l2.partitions=1")["time_ns"]


def test_the_text_says_when_time_depends_on_which_blocks_share_a_gpc(warpglass):
    assert "other numbers of SMs" in warpglass("sim", LAUNCHES / "triton_gemm").stdout
    assert "other numbers of SMs" not in warpglass("sim", LAUNCHES / "saxpy_small").stdout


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
