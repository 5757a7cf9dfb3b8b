"""The microbenchmarks run on the model, and must read what they read on an H100."""

import shutil

import cuda_programs
import pytest
from api_support import ROOT
from warpglass.calibration.readings import Readings
from warpglass.calibration.tuning import STORED_READINGS

if shutil.which("nvcc") is None:
    pytest.skip("there is no CUDA toolkit to compile the microbenchmarks", allow_module_level=True)

TOLERANCE = 0.15
PROBES = ["pipes", "l1", "sync"]
# docs/accuracy.md gives the causes.
KNOWN_GAPS = set()


@pytest.fixture(scope="module")
def micro(tmp_path_factory):
    main, *others = (ROOT / "benchmarks/micro" / name for name in ["main.cpp", "probe.cu", *(f"{x}.cu" for x in PROBES)])
    options = ["-O1", "-gencode", "arch=compute_90a,code=sm_90a", "--extended-lambda"]
    return cuda_programs.build(main, tmp_path_factory.mktemp("micro"), *others, *options)


@pytest.mark.parametrize("probe", PROBES)
def test_the_model_gives_the_readings_of_the_gpu(warpglass, micro, probe):
    without_alarm = ["sh", "-c", 'trap "" ALRM; exec "$@"', "sh"]
    done = warpglass("run", "--no-timing", "--timed-clock", "--", *without_alarm, micro, probe)
    ours, theirs = Readings.parse(done.stdout, probe), Readings.load(STORED_READINGS / "h100.json")
    names = {name for name in theirs.values if name.startswith(f"{probe}.")}
    assert names and ours.values.keys() - {"format"} == names
    off = {name for name in names if ours[name] != pytest.approx(theirs[name], rel=TOLERANCE)}
    assert off == KNOWN_GAPS & names
