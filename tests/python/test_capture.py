"""`capture`, `graph`, `extract`, run.sh and the audit library, with stand-ins for NVIDIA's driver and CUPTI."""

import json
import os
import shlex
import shutil
import signal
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


@pytest.mark.parametrize(
    ("choice", "numbers"), [("0,2-", "13"), ("tag:second", "2"), ("hal*", "123"), ("1,other", "2")]
)
def test_kernels_chooses_launches_as_it_does_for_sim(warpglass, capture, choice, numbers):
    done = capture("--kernels", choice, script=["launch", "push:second", "launch", "pop", "launch"])
    assert "".join(row[0][-1] for row in listed(warpglass)) == numbers
    assert ("no launch had the kernel name 'other'" in done.stderr) == ("other" in choice)


def test_stop_comes_after_the_last_index(capture):
    assert capture("--kernels", "1", "--stop").stdout == "1\n"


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


def cycles_of(warpglass, *options):
    warpglass("sim", "run", "--json", "results.json", *options)
    return [kernel["cycles"] for kernel in json.loads(Path("results.json").read_text())["kernels"]]


@pytest.mark.parametrize("script", [THREE, REPLAYS, ["kernel-on-pinned", "memset", "kernel", "kernel-on-pinned"]])
def test_a_lean_capture_leaves_the_output_alone_and_gives_the_cycles_of_a_full_one(warpglass, capture, script):
    output = capture(script=script).stdout
    expected = [cycles_of(warpglass), cycles_of(warpglass, "--set", "chip.sms=60", "--set", "chip.gpc_sms=[]")]
    assert capture("--lean", "--replace", script=script).stdout == output
    assert cycles_of(warpglass, "--no-reuse") == expected[0]
    assert cycles_of(warpglass, "--no-reuse", "--set", "chip.sms=60", "--set", "chip.gpc_sms=[]") == expected[1]


def test_a_lean_capture_says_what_it_checked_and_what_it_cannot_give(warpglass, capture):
    summary = capture("--lean").stderr
    assert "3 seen, 3 saved, 1 match the GPU" in summary
    assert "1  kernels compared with the GPU in one launch" in summary
    assert [row[1] for row in listed(warpglass)] == ["exact", "not checked", "not checked"]
    for command in (["emulate", "run"], ["extract", "run", "--launch", "1", "-o", "one"]):
        assert "is a lean capture, which lacks the data" in warpglass(*command, status=2).stderr
    assert "EXIT" in warpglass("dump", "run", "--code", "--block", "0").stdout


def test_only_a_lean_capture_is_sampled_unasked(warpglass, capture):
    capture(script=["kernel"] * 40)
    assert "Sampling interval" not in warpglass("sim", "run").stdout
    capture("--lean", "--replace", script=["kernel"] * 40)
    assert "Sampling interval" in warpglass("sim", "run").stdout
    assert "Sampling interval" not in warpglass("sim", "run", "--no-reuse").stdout
    assert "contradict" in warpglass("sim", "run", "--reuse", "--no-reuse", status=2).stderr


def test_a_listing_is_kept_between_runs_and_made_again_if_damaged(capture, tmp_path):
    real = shutil.which("nvdisasm") or next(Path(sys.prefix).glob("lib/*/*/nvidia/*/bin/nvdisasm"))
    Path("counting").write_text(f'#!/bin/sh\necho >> "{tmp_path}/calls"\nexec "{real}" "$@"\n')
    Path("counting").chmod(0o755)
    variables = {"WARPGLASS_NVDISASM": str(tmp_path / "counting"), "WARPGLASS_CACHE_DIR": str(tmp_path / "kept")}
    for _ in range(2):
        capture("--replace", env=variables)
    assert Path("calls").read_text() == "\n"
    (listing,) = Path("kept/listings").iterdir()
    listing.write_bytes(listing.read_bytes()[:-9])
    assert "3 match" in capture("--replace", env=variables).stderr
    assert Path("calls").read_text() == "\n\n"


def test_a_graph_runs_untouched_if_its_launch_cannot_be_swapped(capture):
    done = capture(script=REPLAYS, env={"FAKE_FIXED_PARAMETERS": "1"}, status=2)
    assert done.stdout == REPLAYED
    assert "5  skipped: in a graph: this driver does not let" in done.stderr


def nodes():
    return [json.loads(line) for line in Path("run/process-1/gpu-0/launches.jsonl").read_text().splitlines()[1:]]


def edges():
    return [" ".join(f"{kind}:{earlier}" for earlier, kind in node.get("waits_for", [])) for node in nodes()]


MM = "push:aten::mm, seq = 1, op_id = 2, sizes = [[4, 8], [8, 2]]"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("kernel signal stream:8 kernel wait kernel", ["", "", "event:0 stream:1"]),
        ("stream:8 kernel sync stream:9 kernel", ["", "host:0"]),
        ("stream:8 download stream:9 kernel", ["", "host:0"]),
        ("stream:8 kernel signal query stream:9 kernel", ["", "host:0"]),
        (f"stream:8 kernel signal '{MM}' query pop stream:9 kernel", ["", ""]),
        ("kernel stream:2 kernel stream:0 kernel", ["", "stream:0", "stream:1"]),
        ("kernel dependent memset dependent", ["", "programmatic:0", "stream:1", "stream:2"]),
        (
            "begin memset kernel dependent end kernel graph kernel",
            ["", "stream:0", "graph:1", "programmatic:2", "stream:3"],
        ),
    ],
    ids=["event", "sync", "pageable", "query", "allocator's query", "default streams", "dependent", "graph"],
)
def test_what_orders_work_becomes_edges(capture, script, expected):
    capture(script=shlex.split(script))
    assert edges() == expected


def test_copies_and_memsets_alone_are_a_capture(capture):
    assert "Copies: 2 saved. Memsets: 1 saved" in capture(script=["box", "memset", "download"]).stderr
    assert Path("run/process-1/gpu-0/launches.jsonl").read_text().startswith('{"capture":2,"gpu":"Fake GPU","sms":114}')
    (box,), (memset,), (download,) = [node.get("copy") or node["memset"] for node in nodes()]
    assert (box["from"]["memory"], box["to"]["memory"], download["to"]["memory"]) == ("pinned", "device", "pageable")
    assert (box["row_bytes"], box["rows"], box["from"]["row_pitch"], box["to"]["row_pitch"]) == (16, 3, 64, 32)
    assert int(box["from"]["address"], 16) % 4096 == 64
    assert memset == {"to": {"address": box["to"]["address"], "memory": "device"}, "row_bytes": 32}


def test_copies_obey_the_filters_and_edges_bridge_what_is_left_out(capture):
    script = shlex.split("push:step memset pop kernel box signal stream:8 wait push:step box pop")
    assert "1  copies skipped: outside the chosen NVTX ranges" in capture("--nvtx", "step", script=script).stderr
    assert edges() == ["", "event:0"]
    assert [node["tag"] for node in nodes()] == ["step"] * 2


def launch_description(warpglass, number):
    warpglass("extract", "run", "--launch", number, "-o", f"launch{number}")
    return json.loads(Path(f"launch{number}/launch.json").read_text())


def test_a_launch_names_its_green_context_and_the_host_memory_that_it_touched(warpglass, capture):
    capture(script=["kernel-on-pinned", "stream:100", "kernel", "memset"])
    assert [node.get("context") for node in nodes()] == [None, 1, 1]
    on_pinned, in_green = launch_description(warpglass, 1), launch_description(warpglass, 2)
    assert ([part["bytes"] for part in on_pinned["host_memory"]], on_pinned.get("sms")) == ([4096], None)
    assert (in_green.get("host_memory"), in_green["sms"]) == (None, 16)


def test_a_graphs_nodes_keep_the_operator_that_recorded_them(warpglass, capture):
    capture(script=["begin", MM, "memset", "kernel", "pop", "kernel", "end", "graph", "graph"])
    assert [node["replay"] for node in nodes()] == [1, 1, 1, 2, 2, 2]
    assert nodes()[3]["operator"] == launch_description(warpglass, 3)["operator"] == "aten::mm([4, 8], [8, 2])"
    assert "operator" not in launch_description(warpglass, 4)


def test_the_summary_counts_what_a_capture_cannot_hold(capture):
    message = capture(script=["urgent", "windowed", "host-function", "host-function", "host-to-host"]).stderr
    assert "1  launches whose stream priority is left out" in message
    assert "1  launches whose L2 access-policy window is left out" in message
    assert "2  host functions" in message
    assert "1  copies skipped: from the host to the host" in message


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
    assert (
        "launch 0 of its process, halve, is wrong"
        in capture(script=["launch"], env={"FAKE_FAULTY_GPU": "1"}, status=1).stderr
    )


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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_handled_signal_ends_the_capture_in_a_replay_and_reaches_the_program(warpglass, capture, how):
    done = capture(
        "--stop", script=[f"handle:{how:d}", "raise-in:2", "record", "replay", "launch", "handled"], status=1
    )
    assert done.stdout == "1 after 3 kernels\n5\n1 handled\n"
    assert "3  skipped: the program was interrupted" in done.stderr
    assert len(listed(warpglass)) == 1
    warpglass("sim", "run")


REPLAY_IN_PYTHON = """
import signal, sys
from ctypes import CDLL, byref, c_int, c_void_p, pointer
signal.signal(signal.SIGINT, signal.default_int_handler)
cuda = CDLL(sys.argv[1])
module, data, graph, executable = (c_void_p() for _ in range(4))
cuda.cuInit(0)
cuda.cuModuleLoad(byref(module), sys.argv[2].encode())
cuda.cuMemAlloc_v2(byref(data), 8)
cuda.cuStreamBeginCapture_v2(None, 0)
for _ in range(100):
    cuda.cuLaunchKernel(c_void_p(3), 2, 1, 1, 1, 1, 1, 0, None, byref(pointer(data)), None)
cuda.cuStreamEndCapture(None, byref(graph))
cuda.cuGraphInstantiateWithFlags(byref(executable), graph, 0)
c_int.in_dll(cuda, "signal_to_raise").value = signal.SIGINT
c_int.in_dll(cuda, "signalled_kernel").value = 5
cuda.cuGraphLaunch(executable, None)
"""


def test_ctrl_c_in_a_replay_becomes_pythons_exception(warpglass, program):
    python = [sys.executable, "-c", REPLAY_IN_PYTHON, program[0].with_name("libcuda.so.1"), program[1]]
    message = warpglass("capture", "-o", "run", "--", *python, status=1).stderr
    assert "KeyboardInterrupt" in message
    assert "96  skipped: the program was interrupted" in message
    assert len(listed(warpglass)) == 4


def test_a_signal_for_the_command_alone_is_passed_on(warpglass, build_folder, program):
    script = [f"handle:{signal.SIGINT:d}", "launch", "pause", "handled"]
    command = [build_folder / "warpglass", "capture", "-o", "run", "--", *program, *script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["1\n", "waiting\n"]
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "1 handled\n"
    assert len(listed(warpglass)) == 1


def test_a_launch_beside_a_recapture_does_not_spoil_it(capture):
    script = "begin kernel end recapture kernel stream:50 kernel stream:0 end graph"
    assert "2 seen, 2 saved" in capture(script=script.split()).stderr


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
