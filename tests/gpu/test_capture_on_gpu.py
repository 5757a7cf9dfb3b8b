"""Captures real programs on a Hopper GPU. Run with `cmake --build --preset release --target gpu_tests`."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from capturing import BUILD, PROGRAMS, ROOT, capture, description, nodes, run, saved, warpglass

DEMO = BUILD / "warpglass-demo-program"
ROUTES = BUILD / "warpglass-routes"
FIVE_ELEMENTS = ROOT / "examples" / "graphs" / "five_elements.py"
SIXES_AND_EIGHTS = f"{[6.0] * 5}\n{[8.0] * 5}\n"
DIRECT_ROUTES = ["plain", "extended", "cooperative", "thread", "kernel_handle", "packed", "profiler"]


def assert_is_small_and_simulates():
    summary = json.loads(Path("run/process-1/summary.json").read_text())
    assert summary["stored_bytes"] < summary["touched_bytes"] < 10**9
    warpglass("sim", "run", "--threads", 2, "--json", "results.json", CUDA_VISIBLE_DEVICES="")
    assert [kernel["name"] for kernel in json.loads(Path("results.json").read_text())["kernels"]] == saved("kernel")


def assert_has_the_launches_in(names_file):
    assert run("c++filt", "-i", *saved("kernel")).stdout.splitlines() == json.loads(Path(names_file).read_text())


@pytest.mark.parametrize("program", ["warpglass-routes", "warpglass-routes-per-thread"])
def test_every_route_is_captured_and_the_results_stay_the_same(program):
    assert capture("--", BUILD / program).stdout == run(BUILD / program).stdout
    assert saved("tag")[:11] == [*DIRECT_ROUTES, "pinned", "managed", "pooled", "recording"]
    assert saved("check") == ["exact"] * (11 + 3 + 3 + 2 + 2 + 4)
    assert {"address", "bytes"} == set(description(1)["host_copies"][0])
    assert description(2)["cluster"] == description(14)["cluster"] == [2, 1, 1]
    assert description(3)["cooperative"]
    assert description(12)["cluster"] is None
    warpglass("emulate", "run")


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        (["--launches", "2,13-14"], [2, 13, 14]),
        (["--nvtx", "graph_ch*"], [15, 16, 17]),
        (["--profiler-range"], [7]),
        (["--kernel", "advance", "--calls", "23"], [23]),
        (["--limit", "2"], [1, 2]),
    ],
)
def test_filters(options, numbers):
    assert capture(*options, "--", ROUTES).stdout == run(ROUTES).stdout
    assert saved("launch") == numbers


def test_stop_ends_the_program_after_the_last_wanted_launch():
    assert "cooperative" not in capture("--launches", "2-3", "--stop", "--", ROUTES).stdout
    assert saved("launch") == [2, 3]


def test_a_launch_past_the_instruction_budget_is_still_saved_and_named():
    done = capture("--launches", "1", "--max-instructions", "1", "--", DEMO, status=1)
    assert "launch 0 of its process, gemm_tma_wgmma, is not emulated" in done.stderr
    warpglass("emulate", "run")


def test_processes_are_kept_apart():
    capture("--launches", "1", "--", "sh", "-c", '"$0" & "$0"; wait', ROUTES)
    assert sorted(path.name for path in Path("run").iterdir()) == ["process-1", "process-2"]
    assert saved("launch") == [1, 1]


def test_the_tracers_variables_work_through_run_sh():
    variables = {"TRACES_FOLDER": "out", "DYNAMIC_KERNEL_RANGE": "2 4-5@.*adv.*", "NVBIT_INSTRUMENTATION_ENABLED": "1"}
    run(ROOT / "scripts" / "run.sh", ROUTES, **variables)
    assert saved("launch", "out/traces") == [2, 4, 5]


def test_no_visible_gpu_is_explained():
    assert "finds no GPU" in capture("--", ROUTES, status=2, CUDA_VISIBLE_DEVICES="").stderr


def test_the_demo_has_the_launches_that_nsight_compute_sees():
    assert "right" in capture("--", DEMO).stdout
    assert saved("check") == ["exact"] * 3
    warpglass("measure", "--repeats", 1, "-o", "seen.csv", "--", DEMO)
    assert saved("kernel") == [row["kernel"] for row in csv.DictReader(Path("seen.csv").read_text().splitlines())]
    assert_is_small_and_simulates()


def test_hoppers_rarer_features():
    capture("--", BUILD / "warpglass-features")
    assert saved("check") == ["exact"] * 18


def test_triton_kernels_of_one_name_are_told_apart():
    assert capture("--", sys.executable, PROGRAMS / "triton_twins.py").stdout
    assert saved("kernel") == ["scale"] * 3
    assert saved("code")[0] == saved("code")[2] != saved("code")[1]


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_library_kernels_of_one_name_are_told_apart(loading):
    capture("--", sys.executable, PROGRAMS / "library_twins.py", CUDA_MODULE_LOADING=loading)
    assert saved("check") == ["exact"] * 12
    assert len(set(map(str, saved("code")))) == 12


def test_a_llama_layer_has_the_launches_that_torch_profiler_sees():
    command = [sys.executable, PROGRAMS / "llama_layer.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen([*command, "--profile", "names.json"], stdout=subprocess.PIPE, env=environment) as profiled:
        captured = capture("--", *command)
        assert captured.stdout == profiled.communicate()[0].decode()
    assert set(saved("tag")) == {"layers.1"}
    assert_has_the_launches_in("names.json")
    assert_is_small_and_simulates()


@pytest.mark.parametrize("script", [PROGRAMS / "triton_twins.py", FIVE_ELEMENTS], ids=["triton", "graph"])
def test_a_script_has_the_launches_that_torch_profiler_sees(script):
    capture("--", sys.executable, script)
    run(sys.executable, PROGRAMS / "kernel_names.py", "names.json", script)
    assert_has_the_launches_in("names.json")
    assert_is_small_and_simulates()


@pytest.mark.parametrize(
    "command",
    [[sys.executable, PROGRAMS / "llama_layer.py"], [ROUTES], [BUILD / "warpglass-features"]],
    ids=["llama", "routes", "features"],
)
def test_a_lean_capture_gives_the_cycles_of_a_full_one(command):
    def cycles(*options):
        warpglass("sim", "run", "--no-reuse", "--threads", 2, "--json", "results.json", *options)
        return [kernel["cycles"] for kernel in json.loads(Path("results.json").read_text())["kernels"]]

    def outcome(*options):
        output = capture("--replace", *options, "--", "setarch", "--addr-no-randomize", *command).stdout
        return output, cycles(), cycles("--gpu", "h200", "--set", "chip.sms=120")

    def placement():
        sides = [side for node in nodes() for copy in node.get("copy", []) for side in (copy["from"], copy["to"])]
        return [side["address"] for side in sides if side["memory"] != "pageable"]

    # Cycles follow addresses, which the driver now and then moves. Nothing else earns another try.
    fulls, leans = {}, {}
    for _ in range(5):
        full = outcome()
        fulls[tuple(placement())] = full
        lean = outcome("--lean")
        leans[tuple(placement())] = lean
        if alike := fulls.keys() & leans.keys():
            full, lean = fulls[min(alike)], leans[min(alike)]
        if alike or lean == full:
            break
    assert lean == full


def test_layers_of_an_unchanged_program_in_forward_backward_and_replay():
    command = [sys.executable, PROGRAMS / "small_model.py"]
    captured = capture("--layer", "1", "--layer", "1.backward", "--", *command)
    assert saved("tag") == ["1", "1.backward", "1", "1"]
    assert captured.stdout == run(*command).stdout


def test_expandable_segments():
    capture("--", sys.executable, PROGRAMS / "small_model.py", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")
    assert set(saved("check")) == {"exact"}


def test_a_graph_with_memory_nodes_runs_uncaptured():
    command = [sys.executable, PROGRAMS / "small_model.py"]
    allocator = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    captured = capture("--layer", "1", "--", *command, status=1, **allocator)
    assert "neither counted nor captured" in captured.stderr
    assert captured.stdout == run(*command, **allocator).stdout


def test_nvtx_ranges_of_modules_beside_torch_profiler():
    script = """
import torch, torch_hook
model = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.GELU())
torch_hook.hook_nvtx(torch_hook.TorchModelHookWrapper(model))
x = torch.ones(8).cuda()
with torch.profiler.profile():
    model(x)
model(x)
"""
    capture("--nvtx", "1", "--", sys.executable, "-c", script)
    assert saved("tag") == ["1", "1"]


def test_a_graph_is_dumped_with_its_layers():
    warpglass("graph", "-o", "run", "--layer", "*", "--", sys.executable, PROGRAMS / "small_model.py")
    dot = Path("run/process-1/graph-1.dot").read_text()
    assert all(f"{{layer | {layer}}}" in dot for layer in "012")


def test_a_graph_that_the_program_does_not_keep_is_dumped():
    assert warpglass("graph", "-o", "run", "--", sys.executable, FIVE_ELEMENTS).stdout == SIXES_AND_EIGHTS
    dot = Path("run/process-1/graph-1.dot").read_text()
    assert "at::native::vectorized_elementwise_kernel" in dot
    assert r"\<\<\<1,128,0\>\>\>" in dot


def test_a_replayed_graph_is_captured():
    assert capture("--", sys.executable, FIVE_ELEMENTS).stdout == SIXES_AND_EIGHTS
    assert sum("MulFunctor" in kernel for kernel in saved("kernel")) == 3 + 2


def test_the_audit_library_sees_pytorchs_dump():
    done = run(sys.executable, FIVE_ELEMENTS, "--keep-graph", LD_AUDIT=str(BUILD / "libwarpglass-graph-audit.so"))
    assert done.stdout == SIXES_AND_EIGHTS
    assert "Symbol bound: cudaGraphDebugDotPrint" in done.stderr
    assert "accessPolicyWindow" in Path("cuda_graph_hooked.dot").read_text()
