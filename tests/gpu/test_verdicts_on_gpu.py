"""The emulator fails where a Hopper GPU does, and excuses only what the order of blocks explains."""

import sys

import pytest
from capturing import PROGRAMS, capture, run, saved

FAULTY = [sys.executable, PROGRAMS / "faulty_kernels.py"]


def test_the_kernel_without_a_mistake_is_exact():
    assert capture("--", *FAULTY, "none").stdout == "[8]\n"
    assert saved("check") == ["exact"]


@pytest.mark.parametrize(
    ("mistake", "cause"), [("global", "misaligned"), ("shared", "misaligned"), ("exited", "exited")]
)
def test_a_mistake_that_stops_the_gpu_stops_the_emulator(mistake, cause):
    assert "CUDARuntimeError" in run(*FAULTY, mistake, status=1).stderr
    summary = capture("--", *FAULTY, mistake, status=2).stderr.partition("CUDARuntimeError")[2]
    assert any(cause in line for line in summary.splitlines() if "launch 0" in line)


def test_a_float_scan_is_not_called_wrong():
    capture("--", sys.executable, "-c", "import cupy; print(cupy.cumsum(cupy.random.rand(10**6, dtype='float32'))[-1])")
    assert any("Scan" in kernel for kernel in saved("kernel"))
    assert set(saved("check")) <= {"exact", "close", "order-dependent"}
