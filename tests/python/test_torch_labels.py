"""The operators and modules that an unchanged PyTorch program reports, on the CPU, to the library's own receiver."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

STARTUP = Path(__file__).resolve().parents[2] / "python" / "torch_hook" / "startup"
# `probe` is an operator that prints the tag and the operator which a launch inside it would get.
PREAMBLE = """
import ctypes, os, sys, threading, torch
labels = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).labels_of_a_launch
labels.restype = ctypes.c_char_p
library = torch.library.Library("test", "DEF")
library.define("probe(Tensor x, int unused=0) -> Tensor")
library.impl("probe", lambda x, unused=0: (print(labels().decode()), x.clone())[1], "CPU")
library.impl("probe", lambda x, unused=0: x.clone(), "Meta")
probe = torch.ops.test.probe

class Probing(torch.autograd.Function):
    forward = staticmethod(lambda context, x: probe(x))
    backward = staticmethod(lambda context, gradient: probe(gradient))

class Leaf(torch.nn.Module):
    def forward(self, x):
        return Probing.apply(x)

model, x = torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Sequential(Leaf())), torch.ones(2, 3)
"""
PROBE = "test::probe([2, 3])"


@pytest.fixture
def run(build_folder):
    probe = build_folder / "tests" / "fakes" / "liblabel_probe.so"
    if not probe.exists() or not torch.backends.cuda.is_built():
        pytest.skip("this needs the CUDA toolkit, and a PyTorch that was built with CUDA")

    def run_script(script, preamble=PREAMBLE, **variables):
        environment = {
            "PYTHONPATH": str(STARTUP),
            "WARPGLASS_CAPTURE": json.dumps({"names_operators": True}),
            "CUDA_INJECTION64_PATH": str(probe),
            "NVTX_INJECTION64_PATH": str(probe),
            "CUDA_VISIBLE_DEVICES": "",
        }
        command = [sys.executable, "-c", preamble + script]
        done = subprocess.run(command, env=os.environ | environment | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run_script


def test_operators_and_modules_are_named_in_forward_and_backward(run):
    done = run("probe(x); model(x.requires_grad_()).sum().backward(); print('torch_hook' in sys.modules)")
    assert done.stdout.splitlines() == [f"|{PROBE}", f"1.0|{PROBE}", f"1.0.backward|{PROBE}", "False"]
    assert not done.stderr


def test_the_programs_own_range_wins_but_record_function_is_none(run):
    script = """
with torch.cuda.nvtx.range("mine"):
    model(x)
with torch.profiler.record_function("theirs"):
    probe(x)
"""
    assert run(script).stdout.splitlines() == [f"mine|{PROBE}", f"|{PROBE}"]


def test_an_operator_that_the_observer_fails_on_does_not_end_the_programs_range(run):
    script = """
with torch.cuda.nvtx.range("mine"):
    torch.nested.nested_tensor([x, x[:1]]).relu()
    probe(x)
"""
    assert run(script).stdout == f"mine|{PROBE}\n"


def test_an_exception_leaves_no_module_open(run):
    script = """
try:
    model("not a tensor")
except TypeError:
    probe(x)
"""
    assert run(script).stdout == f"|{PROBE}\n"


def test_another_thread_is_observed_inside_modules(run):
    done = run("thread = threading.Thread(target=lambda: (model(x), probe(x))); thread.start(); thread.join()")
    assert (done.stdout.splitlines(), done.stderr) == ([f"1.0|{PROBE}", "|"], "")


def test_the_programs_profiler_takes_over_and_gives_back(run):
    script = """
with torch.profiler.profile() as profile:
    model(x)
print(any(event.name == "test::probe" for event in profile.events()))
model(x)
"""
    assert run(script).stdout.splitlines() == ["1.0|", "True", f"1.0|{PROBE}"]


def test_the_compiler_sees_no_hooks(run):
    script = """
class Compiled(torch.nn.Module):
    def forward(self, x):
        return probe(x + 1)
with torch.cuda.nvtx.range("mine"):
    torch.compile(torch.nn.Sequential(Compiled()), backend="aot_eager", fullgraph=True, dynamic=True)(x)
    probe(x)
"""
    done = run(script)
    assert (done.stdout.splitlines(), done.stderr) == ([f"mine|{PROBE}"] * 2, "")


def test_a_failure_is_mentioned_and_the_program_runs_on(run):
    done = run("import torch; print(torch.ones(1).item())", preamble="", CUDA_INJECTION64_PATH="missing.so")
    assert done.stdout == "1.0\n"
    assert "launches will not name their PyTorch operators: missing.so" in done.stderr


def test_the_users_sitecustomize_is_the_one_that_the_program_imports(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("whose = 'theirs'")
    done = run("import sitecustomize; print(sitecustomize.whose); probe(x)", PYTHONPATH=f"{STARTUP}:{tmp_path}")
    assert done.stdout.splitlines() == ["theirs", f"|{PROBE}"]
