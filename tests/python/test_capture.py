"""`capture`, `graph`, `extract`, run.sh and the audit library, with stand-ins for NVIDIA's driver and CUPTI."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RUN_SH = ROOT / "scripts" / "run.sh"
THREE = ["launch"] * 3


@pytest.fixture
def program(build_folder, tmp_path, monkeypatch):
    path = build_folder / "tests" / "fakes" / "scripted_program"
    if not path.exists():
        pytest.skip("the capture library needs the CUDA toolkit to build")
    if not shutil.which("nvdisasm") and not any(Path(sys.prefix).glob("lib/*/*/nvidia/*/bin/nvdisasm")):
        pytest.skip("nvdisasm is not installed")
    monkeypatch.chdir(tmp_path)
    return [path, ROOT / "tests" / "data" / "cubins" / "whole.cubin"]


@pytest.fixture
def capture(warpglass, program):
    def run(*options, script=THREE, **others):
        return warpglass("capture", "-o", "run", *options, "--", *program, *script, **others)

    return run


def listed(warpglass, folder="run"):
    return [line.split("\t") for line in warpglass("extract", folder).stdout.splitlines()]


def test_a_capture_leaves_the_output_alone_and_then_emulates_and_simulates(warpglass, capture):
    done = capture(script=["launch", "push:second", "launch", "pop"])
    assert done.stdout == "1\n2\n"
    assert "2 seen, 2 saved, 2 match the GPU" in done.stderr
    assert listed(warpglass) == [
        ["run/process-1/gpu-0#1", "exact", "halve", ""],
        ["run/process-1/gpu-0#2", "exact", "halve", "second"],
    ]
    assert warpglass("emulate", "run").stdout.count("exact") >= 2
    assert "second" in warpglass("sim", "run").stdout


def test_exit_handlers_may_push_ranges_and_launch(capture):
    script = ["push:early", "launch", "pop", "launch-at-exit"]
    done = capture(script=script, status=1, env={"MALLOC_PERTURB_": "165"})
    assert done.stdout == "1\n32\n"
    assert "2 seen, 1 saved" in done.stderr
    assert "was exiting" in done.stderr


def test_one_launch_becomes_a_snapshot_with_the_page_it_touched(warpglass, capture):
    capture("--launches", "2-")
    warpglass("extract", "run", "--launch", "3", "-o", "one")
    launch = json.loads(Path("one/launch.json").read_text())
    assert (launch["snapshot"], launch["kernel"], launch["grid"]) == (1, "halve", [2, 1, 1])
    assert [region["bytes"] for region in launch["regions"]] == [4096]
    assert [copy["bytes"] for copy in launch["host_copies"]] == [4]
    assert launch["source_lines"]
    assert "exact" in warpglass("emulate", "one").stdout
    assert "has no launch 1" in warpglass("extract", "run", "--launch", "1", "-o", "two", status=2).stderr


REPLAYS = ["record", "replay", "disable", "replay"]
REPLAYED = "1 after 3 kernels\n1 after 5 kernels\n"


@pytest.mark.parametrize(
    ("options", "tags"), [([], ["", "middle", "", "middle", ""]), (["--nvtx", "middle"], ["middle"] * 2)]
)
def test_a_graphs_kernels_are_captured_and_run_once(warpglass, capture, options, tags):
    assert capture(*options, script=REPLAYS).stdout == REPLAYED
    assert [row[3] for row in listed(warpglass)] == tags


def test_a_graph_runs_untouched_if_its_launch_cannot_be_swapped(capture):
    done = capture(script=REPLAYS, env={"FAKE_FIXED_PARAMETERS": "1"}, status=2)
    assert done.stdout == REPLAYED
    assert "5  skipped: in a graph: this driver does not let" in done.stderr


def test_a_graph_is_dumped_with_names_and_layers(warpglass, program):
    assert warpglass("graph", "-o", "run", "--", *program, *REPLAYS).stdout == REPLAYED
    dot = Path("run/process-1/graph-1.dot").read_text()
    assert (dot.count("halve(float*)"), dot.count("{layer | middle}")) == (3, 1)
    assert Path("run/process-1/graph-1.svg").exists() == bool(shutil.which("dot"))


def test_stop_ends_the_program_after_the_last_wanted_launch(capture):
    assert capture("--launches", "2", "--stop").stdout == "1\n"


def test_an_empty_capture_explains_itself(capture):
    message = capture("--nvtx", "forwrd", script=["push:forward", "launch"], status=2).stderr
    assert "1  skipped: outside the chosen NVTX ranges" in message
    assert "did you mean 'forward'?" in message
    assert "launched no kernel" in capture("--replace", script=[], status=2).stderr


def test_a_launch_that_differs_is_saved_and_named(capture):
    assert "launch 1, halve, is wrong" in capture(script=["launch"], env={"FAKE_FAULTY_GPU": "1"}, status=1).stderr


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("FAKE_AMPERE", "Fake GPU is sm_80, and only Hopper"),
        ("FAKE_OTHER_PROFILER", "another profiler has taken CUPTI"),
    ],
)
def test_the_program_runs_on_where_capturing_cannot(capture, variable, message):
    done = capture(env={variable: "1"}, status=2)
    assert message in done.stderr
    assert done.stdout == "1\n2\n3\n"


def test_a_killed_program_leaves_its_finished_launches(warpglass, capture):
    assert "ended by a signal" in capture(script=["launch", "launch", "kill"], status=1).stderr
    assert len(listed(warpglass)) == 2
    warpglass("emulate", "run")


def test_a_full_disk_ends_the_capture_but_not_the_program(warpglass, capture):
    done = capture(script=["launch", "limit:640", "launch", "launch"], status=1)
    assert "cannot write" in done.stderr
    assert done.stdout == "1\n2\n3\n"
    assert len(listed(warpglass)) == 1
    warpglass("emulate", "run")


def test_the_size_budget_and_the_limit(capture):
    assert "3  skipped: past the size budget" in capture("--max-size", "100", status=2).stderr
    assert "1  skipped: past the limit" in capture("--replace", "--limit", "2").stderr


def test_an_earlier_capture_is_not_overwritten(warpglass, capture):
    capture(script=["launch"])
    assert "--replace" in capture(status=2).stderr
    assert len(listed(warpglass)) == 1


def test_a_capture_and_a_profile_can_share_a_folder(warpglass, capture):
    capture()
    for _ in range(2):
        warpglass("profile", "-o", "run", "--", "true", env={"CUDA_VISIBLE_DEVICES": ""})
    manifests = sorted(Path("run").rglob("session_metadata.pb"))
    capture("--replace", script=[], status=2)
    assert len(listed(warpglass)) == 3
    capture("--replace", script=["launch"])
    assert len(manifests) == 2
    assert all(manifest.exists() for manifest in manifests)


def test_processes_are_kept_apart(warpglass, program):
    done = warpglass("capture", "-o", "run", "--", "sh", "-c", '"$@" & "$@"; wait', "sh", *program, "launch")
    assert "in 2 processes" in done.stderr
    assert "name the folder of one" in warpglass("extract", "run", "--launch", "1", "-o", "one", status=2).stderr
    warpglass("extract", "run/process-2", "--launch", "1", "-o", "one")


def test_bad_usage_is_refused_before_the_program_runs(warpglass, capture):
    for options, variables, message in [
        (["--launches", "9-3"], {}, "--launches: '9-3'"),
        (["--max-size", "lots"], {}, "not a size"),
        ([], {"DYNAMIC_KERNEL_RANGE": "@["}, "not a regular expression"),
        ([], {"WARPGLASS_NVDISASM": "missing"}, "WARPGLASS_NVDISASM"),
    ]:
        done = capture(*options, env=variables, status=2)
        assert message in done.stderr
        assert not done.stdout
    assert "cannot run 'no-such" in warpglass("capture", "-o", "run", "--", "no-such-program", status=2).stderr
    assert "no process of the command started CUDA" in warpglass("capture", "-o", "run", "--", "true", status=2).stderr
    assert "no graph was dumped" in warpglass("graph", "-o", "run", "--", "true", status=2).stderr


def test_run_sh_starts_switched_off_and_obeys_the_tracers_variables(warpglass, program):
    def run(**variables):
        return subprocess.run([RUN_SH, *program, *THREE], env=os.environ | variables, capture_output=True, text=True)

    assert "with the switch off" in run().stderr
    run(NVBIT_INSTRUMENTATION_ENABLED="1", DYNAMIC_KERNEL_RANGE="1 3@h.*", TRACES_FOLDER="out")
    assert [row[0][-2:] for row in listed(warpglass, "out/traces")] == ["#1", "#3"]


def test_run_sh_without_a_command_prints_its_usage():
    done = subprocess.run([RUN_SH], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:6]) == (1, "Usage:")


def test_the_audit_library_changes_only_the_flags_of_the_one_function(build_folder):
    environment = os.environ | {"LD_AUDIT": str(build_folder / "libwarpglass-graph-audit.so")}
    program = build_folder / "tests" / "fakes" / "dot_print_program"
    done = subprocess.run([program], env=environment, capture_output=True, text=True)
    assert sorted(done.stdout.splitlines()) == ["0x10 a.dot 1", "0x10 other 1024"]
    assert done.stderr == "Audit module loaded.\nSymbol bound: cudaGraphDebugDotPrint\n"
    assert done.returncode == 7


def test_a_replacement_that_saves_nothing_leaves_the_earlier_capture(warpglass, capture):
    capture()
    assert "keeps the earlier run" in capture("--replace", script=[], status=2).stderr
    assert "cannot run" in warpglass("capture", "-o", "run", "--replace", "--", "./mistyped", status=2).stderr
    assert len(listed(warpglass)) == 3
    capture("--replace", script=["launch"])
    assert len(listed(warpglass)) == 1
    assert os.listdir("run") == ["process-1"]
