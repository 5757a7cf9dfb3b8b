"""Each example of a policy, built by the documented command, on a kernel made for it."""

import functools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from api_support import ROOT, need_api, private_cache  # noqa: F401

wg = need_api("nvcc", "ptxas", "nvdisasm")

# One L1 holds 256 lines.
SMALL_GPU = {"chip.sms": 8, "chip.gpcs": 2, "l1.size": 40, "l1.carveouts": "[8]", "l1.ways": 8}
L1_HITS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"


@functools.cache
def cubin():
    return wg.compile_cuda(Path(__file__).with_name("policy_kernels.cu"), "walk").cubin


@pytest.fixture
def example(build_folder, tmp_path):
    def build(name, kernel, grid=1, block=32):
        source = ROOT / "examples/policies" / f"{name}.cpp"
        done = subprocess.run([build_folder / "warpglass", "plugin", source], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")

        def launch(*arguments, **settings):
            overrides = SMALL_GPU | {key.replace("__", "."): value for key, value in settings.items()}
            one, four = (
                wg.load_cubin(cubin(), kernel)
                .launch(
                    np.ones(1 << 19, np.float32),
                    np.zeros(grid * block, np.float32),
                    *arguments,
                    grid=grid,
                    block=block,
                    overrides=overrides,
                    plugins=[tmp_path / f"{name}.so"],
                    threads=threads,
                )
                .timing
                for threads in (1, 4)
            )
            assert one == four
            return one

        return launch

    return build


def test_srrip_keeps_a_table_through_a_scan(example):
    launch = example("srrip", "table_and_scan", grid=4)
    scan = 128, 256, 8
    lru, srrip = launch(*scan), launch(*scan, l1__replacement="srrip")
    one_bit = launch(*scan, l1__replacement="srrip", l1__srrip__bits=1)
    assert srrip.counters["l1.srrip.reuses"] > 1.5 * one_bit.counters["l1.srrip.reuses"]
    assert 4 * srrip.counters["l1.srrip.reuses"] == srrip.counters[L1_HITS] > 1.5 * lru.counters[L1_HITS]
    assert srrip.cycles < lru.cycles


def test_ship_learns_which_load_scans(example):
    launch = example("ship", "table_and_scan", grid=4)
    long_scan = 128, 1024, 8
    ship = launch(*long_scan, l1__replacement="ship")
    assert ship.counters["l1.ship.predicted_dead"] > 0.9 * 4 * 1024 * 8
    assert launch(128, 0, 8, l1__replacement="ship").counters["l1.ship.predicted_dead"] == 0
    assert ship.counters[L1_HITS] > 1.5 * launch(*long_scan).counters[L1_HITS]


def test_the_stride_prefetcher_follows_only_a_regular_walk(example):
    launch = example("stride", "walk", grid=4)
    regular, irregular = (launch(is_regular, 200, l1__prefetcher="stride") for is_regular in (1, 0))
    assert regular.counters["l1.stride.steady_loads"] == 4 * 198
    assert irregular.counters["l1.stride.steady_loads"] == irregular.counters["l1.prefetches"] == 0
    assert regular.counters["l1.useful_prefetches"] == 4 * 197
    assert regular.time_ns < 0.4 * launch(1, 200).time_ns


def test_the_cache_conscious_scheduler_throttles_warps_that_thrash(example):
    # Throttling pays only where misses are dear, so the port into an SM is narrow.
    launch = functools.partial(
        example("cache_conscious", "own_rows", grid=4, block=1024), crossbar__sm_read_bandwidth=16
    )
    throttling = launch(64, sm__warp_scheduler="cache_conscious")
    free = launch(64, sm__warp_scheduler="cache_conscious", sm__cache_conscious__boost=0)
    assert free.counters["sm.cache_conscious.throttled"] == 0 < throttling.counters["sm.cache_conscious.throttled"]
    lost = "sm.cache_conscious.lost_locality"
    assert throttling.counters[lost] < 0.5 * free.counters[lost]
    assert throttling.time_ns < 0.8 * launch(64).time_ns


def test_the_block_scheduler_puts_neighbours_on_one_sm(example):
    launch = example("neighbours", "shared_tiles", grid=128, block=512)
    runs, single = (launch(4096, launch__block_placement="neighbours", launch__neighbours__run=run) for run in (4, 1))
    assert single.counters["launch.neighbours.beside_neighbour"] == 0
    assert runs.counters["launch.neighbours.beside_neighbour"] >= 0.7 * 128
    assert runs.counters[L1_HITS] > 2 * launch(4096).counters[L1_HITS]
