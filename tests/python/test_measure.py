"""`measure` against a stand-in for Nsight Compute, which logs its arguments and writes a table as the real one does."""

import csv
import json
import os
import sys

import pytest

STAND_IN = """
import json, os, sys
from pathlib import Path

words = sys.argv[1:]
value = lambda flag, default=None: words[words.index(flag) + 1] if flag in words else default
calls = Path(sys.argv[0]).with_name("calls")
run = len(calls.read_text().splitlines()) if calls.exists() else 0
print(json.dumps(words), file=calls.open("a"))
log = open(value("--log-file"), "w")
if os.environ.get("NCU_ERROR"):
    print("==ERROR==", os.environ["NCU_ERROR"], file=log)
    sys.exit(1)
kernels = ["empty"] if "empty_kernel" in words[-1] else json.loads(os.environ["KERNELS"])[run]
kernels = kernels[int(value("--launch-skip", 0)) :][: int(value("--launch-count", 99))]
print("==PROF== Connected to process 7 (program)", file=log)
print('"ID","Kernel Name","Block Size","Grid Size","Metric Name","Metric Unit","Metric Value"', file=log)
for number, kernel in enumerate(kernels):
    for metric in value("--metrics").split(","):
        cycles = 3500 if kernel == "empty" else [9000, 7000, 8000][run]
        count = cycles if metric == "gpc__cycles_elapsed.max" else 300
        print(f'"{number}","{kernel}","(32, 1, 1)","(4, 2, 1)","{metric}","cycle","{count:,}"', file=log)
"""


@pytest.fixture
def measure(warpglass, tmp_path):
    ncu = tmp_path / "ncu"
    ncu.write_text(f"#!{sys.executable}\n{STAND_IN}")
    ncu.chmod(0o755)

    def run(*options, runs=(["_Z1av", "_Z1bv", "=c", "_Z1bv"],) * 3, status=0, **env):
        env |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KERNELS": json.dumps(runs)}
        done = warpglass("measure", "-o", tmp_path / "hw.csv", *options, "--", "true", "-x", status=status, env=env)
        return done.stderr if status else list(csv.DictReader((tmp_path / "hw.csv").read_text().splitlines()))

    return run


def test_writes_the_median_its_spread_and_the_profilers_cost(measure, tmp_path):
    rows = measure()
    assert [row["launch"] for row in rows] == ["hw/000", "hw/001", "hw/002", "hw/003"]
    expected = {"cycles": "8000", "cycles_low": "7000", "cycles_high": "9000", "smsp__inst_executed.sum": "300"}
    expected |= {"grid": "4x2x1", "caches": "cold", "profiler_overhead": "3200"}
    assert expected.items() <= rows[0].items()
    assert rows[2]["kernel"] == "'=c"
    first_call = " ".join(json.loads((tmp_path / "calls").read_text().splitlines()[0]))
    assert "--cache-control all --clock-control none" in first_call and first_call.endswith("true -x")


@pytest.mark.parametrize(
    ("options", "kernels"),
    [
        (["--launches", "2,4-"], ["_Z1bv", "_Z1bv"]),
        (["--launches", "1"], ["_Z1av"]),
        (["--kernel", "a(*"], ["_Z1av"]),
        (["--kern", "a(*"], ["_Z1av"]),
        (["--kernels", "1,3-"], ["_Z1bv", "_Z1bv"]),
        (["--kernels", "2,a("], ["_Z1av", "'=c"]),
    ],
)
def test_filters_choose_launches(measure, options, kernels):
    assert [row["kernel"] for row in measure("--repeats", 1, *options)] == kernels


def test_an_empty_choice_names_what_was_seen(measure):
    assert "among those seen: b(), a()" in measure("--kernel", "gemm", status=2)


def test_runs_that_differ_are_not_averaged(measure, tmp_path):
    assert "run 2 made other launches" in measure("--repeats", 2, runs=[["a"], ["b"]], status=2)
    assert not (tmp_path / "hw.csv").exists()


def test_the_profilers_own_error_is_passed_on(measure):
    assert "ERR_NVGPUCTRPERM" in measure(status=2, NCU_ERROR="ERR_NVGPUCTRPERM")


def test_a_missing_profiler_is_named(warpglass, tmp_path):
    nowhere = {"PATH": str(tmp_path), "CUDA_HOME": str(tmp_path)}
    done = warpglass("measure", "-o", tmp_path / "hw.csv", "--", "true", status=2, env=nowhere)
    assert "`ncu` is neither on PATH" in done.stderr
