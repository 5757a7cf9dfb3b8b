"""The microbenchmarks run on the model, and must read what they read on a GPU."""

import shutil

import cuda_programs
import pytest
from api_support import ROOT
from warpglass.calibration.readings import Readings
from warpglass.calibration.tuning import STORED_READINGS

if shutil.which("nvcc") is None:
    pytest.skip("there is no CUDA toolkit to compile the microbenchmarks", allow_module_level=True)

TOLERANCE = 0.15
# With the GPU that read each.
PROBES = {"pipes": "h100", "l1": "h100", "sync": "h100", "fills": "h200", "load_store_queue": "h100"}
# docs/accuracy.md gives the causes.
KNOWN_GAPS = {
    "load_store_queue.load_beside_stores",
    "pipes.divergent_turn_warps_32",
    "sync.fence_gpu_warps_16",
    "sync.fence_system_warps_1",
    "sync.fence_system_warps_16",
    "sync.global_store_threadfence_warps_16",
    "sync.relaxed_cluster_barrier_blocks_1_warps_1",
    "sync.relaxed_cluster_barrier_blocks_1_warps_8",
    "sync.relaxed_cluster_barrier_blocks_2_warps_1",
    "sync.relaxed_cluster_barrier_blocks_2_warps_8",
    "sync.relaxed_cluster_barrier_blocks_8_warps_1",
    "sync.relaxed_cluster_barrier_blocks_8_warps_8",
    "sync.threadfence_warps_16",
}


@pytest.fixture(scope="module")
def micro(tmp_path_factory):
    main, *others = (
        ROOT / "benchmarks/micro" / name for name in ["main.cpp", "probe.cu", *(f"{x}.cu" for x in PROBES)]
    )
    options = ["-O1", "-gencode", "arch=compute_90a,code=sm_90a", "--extended-lambda"]
    return cuda_programs.build(main, tmp_path_factory.mktemp("micro"), *others, *options)


@pytest.mark.parametrize("probe", PROBES)
def test_the_model_gives_the_readings_of_the_gpu(warpglass, micro, probe):
    without_alarm = ["sh", "-c", 'trap "" ALRM; exec "$@"', "sh"]
    gpu = PROBES[probe]
    done = warpglass("run", "--gpu", gpu, "--no-timing", "--timed-clock", "--", *without_alarm, micro, probe)
    ours, theirs = Readings.parse(done.stdout, probe), Readings.load(STORED_READINGS / f"{gpu}.json")
    names = {name for name in theirs.values if name.startswith(f"{probe}.")}
    assert names and ours.values.keys() - {"format"} == names
    off = {name for name in names if ours[name] != pytest.approx(theirs[name], rel=TOLERANCE)}
    assert off == KNOWN_GAPS & names
