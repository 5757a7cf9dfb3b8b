"""torch_hook on the CPU, with a stand-in for the library that has only the three switches."""

import copy
import inspect
import json
import logging
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

torch = pytest.importorskip("torch")

from torch_hook import TorchModelHookWrapper, capture_region, hook_nvbit_to_layer, hook_nvtx  # noqa: E402
from torch_hook.by_pattern import LayerFinder  # noqa: E402
from torch_hook.library import tracer  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]


class Switches:
    """Notes, for each "launch", the tag that it would be captured under."""

    def __init__(self):
        self.on, self.tag, self.launches = False, None, []

    def enable_nvbit_instrumentation(self):
        self.on = True

    def disable_nvbit_instrumentation(self):
        self.on = False

    def set_nvbit_instrumentation_tag(self, tag):
        self.tag = tag.decode()

    def launch(self, name):
        self.launches.append((name, self.tag if self.on else None))


@pytest.fixture(autouse=True)
def switches(monkeypatch):
    library = Launch.library = Switches()
    monkeypatch.setenv("CUDA_INJECTION64_PATH", "stand-in")
    monkeypatch.setattr("torch_hook.library.ctypes", SimpleNamespace(CDLL=lambda _: library))
    tracer.cache_clear()
    yield library
    tracer.cache_clear()


class Launch(torch.autograd.Function):
    @staticmethod
    def forward(context, x, label):
        context.label = label
        Launch.library.launch(label)
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        Launch.library.launch(context.label + "'")
        return gradient, None


class Leaf(torch.nn.Module):
    def __init__(self, label):
        super().__init__()
        self.label = label

    def forward(self, x):
        return Launch.apply(x, self.label)


@pytest.fixture
def model():
    return torch.nn.Sequential(Leaf("a"), torch.nn.Sequential(Leaf("b"), Leaf("c")), Leaf("d"))


def test_an_inner_layer_does_not_end_the_outer_one(model, switches):
    wrapper = TorchModelHookWrapper(model)
    hook_nvbit_to_layer(wrapper, "1")
    hook_nvbit_to_layer(wrapper, "1.0")
    model(torch.ones(1))
    assert switches.launches == [("a", None), ("b", "1.0"), ("c", "1"), ("d", None)]


def test_an_exception_switches_capturing_off(model, switches):
    hook_nvbit_to_layer(TorchModelHookWrapper(model), "1")
    with pytest.raises(AttributeError):
        model[1]("not a tensor")
    assert switches.launches == [("b", "1")]
    assert not switches.on


def test_direct_calls_and_copies_are_captured_until_the_hook_is_removed(model, switches):
    with hook_nvbit_to_layer(TorchModelHookWrapper(model), "2"):
        assert list(inspect.signature(model[2].forward).parameters) == ["x"]
        model[2].forward(torch.ones(1))
        twin = copy.deepcopy(model[2])
        twin.label = "twin"
        twin(torch.ones(1))
    model[2](torch.ones(1))
    assert switches.launches == [("d", "2"), ("twin", "2"), ("d", None)]
    assert "forward" not in vars(model[2])


def test_the_backward_pass(model, switches):
    hook_nvbit_to_layer(TorchModelHookWrapper(model), "1", backward=True)
    model(torch.ones(1, requires_grad=True)).backward()
    assert switches.launches[4:] == [("d'", None), ("c'", "1.backward"), ("b'", "1.backward"), ("a'", None)]


def test_a_region(model, switches, caplog):
    with caplog.at_level(logging.DEBUG), capture_region("step"):
        model[0](torch.ones(1))
    model[2](torch.ones(1))
    assert switches.launches == [("a", "step"), ("d", None)]
    assert "capturing step" in caplog.text


def test_names_are_set_but_a_modules_own_is_kept(model):
    model[0].name = "mine"
    assert TorchModelHookWrapper(model, "net").model is model
    assert [module.name for module in model.modules()] == ["net", "mine", "1", "1.0", "1.1", "2"]


def test_the_four_ways_to_register(model):
    wrapper, calls = TorchModelHookWrapper(model), []
    with (
        wrapper.register_module_forward_pre_hook(lambda module, _: calls.append("<" + module.name)),
        wrapper.register_module_forward_hook(lambda module, _, __: calls.append(module.name + ">")),
        wrapper.register_forward_pre_hook_by_name("2", lambda *given: calls.append(len(given))),
        wrapper.register_forward_hook_by_name("2", lambda *given: calls.append(len(given))),
    ):
        model[2](torch.ones(1))
    model(torch.ones(1))
    assert calls == ["<2", 2, "2>", 3]


def test_a_misspelt_layer_gets_near_names():
    wrapper = TorchModelHookWrapper(torch.nn.ModuleDict({"attention": Leaf("a")}))
    with pytest.raises(ValueError, match="did you mean 'attention'"):
        hook_nvbit_to_layer(wrapper, "atention")
    with pytest.raises(ValueError, match="did you mean 'attention'"):
        wrapper.register_forward_hook_by_name("model.decoder.attention", print)


def test_a_missing_library_is_mentioned_once(model, monkeypatch, caplog):
    monkeypatch.delenv("CUDA_INJECTION64_PATH")
    hook_nvbit_to_layer(TorchModelHookWrapper(model), "1")
    model(torch.ones(1))
    assert caplog.text.count("nothing will be captured") == 1


def test_nvtx_ranges_close_even_on_an_exception(model, monkeypatch, caplog):
    ranges = []
    monkeypatch.setattr(torch.cuda.nvtx, "range_push", ranges.append)
    monkeypatch.setattr(torch.cuda.nvtx, "range_pop", lambda: ranges.append("pop"))
    with hook_nvtx(TorchModelHookWrapper(model)):
        Leaf("stranger")(torch.ones(1))
        with pytest.raises(AttributeError):
            model("not a tensor")
    assert ranges == ["Leaf", "pop", "top_model", "0", "pop", "pop"]
    assert "a Leaf is not part of the wrapped model" in caplog.text


def test_layers_are_found_by_pattern(model, switches):
    with LayerFinder(["1.?", "0.backward"]).install():
        model(torch.ones(1, requires_grad=True)).backward()
    assert [launch for launch in switches.launches if launch[1]] == [("b", "1.0"), ("c", "1.1"), ("a'", "0.backward")]


def test_an_unchanged_program_is_hooked_at_start_up_and_keeps_its_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('their own')")
    variables = {
        "PYTHONPATH": f"{ROOT}/python/torch_hook/startup:{ROOT}/python:{tmp_path}",
        "WARPGLASS_CAPTURE": json.dumps({"layers": ["out_prj"]}),
    }
    script = "import torch; x = torch.ones(1, 2); torch.nn.MultiheadAttention(2, 1)(x, x, x)"
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert done.stdout == "their own\n"
    assert "no model has a module 'out_prj'; did you mean 'out_proj'?" in done.stderr


def test_the_real_library_serves_forward_and_backward(build_folder):
    library = build_folder / "libwarpglass-capture.so"
    if not library.exists():
        pytest.skip("the capture library needs the CUDA toolkit to build")
    script = """
import torch, torch_hook
model = torch.nn.Linear(2, 2)
torch_hook.hook_nvbit_to_layer(torch_hook.TorchModelHookWrapper(model), "top_model", backward=True)
model(torch.ones(2)).sum().backward()
print(model.bias.grad.tolist(), type(torch_hook.library.tracer()).__name__)
"""
    variables = {"PYTHONPATH": f"{ROOT}/python", "CUDA_INJECTION64_PATH": str(library)}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True)
    assert done.stdout == "[1.0, 1.0] WarpglassTracer\n", done.stderr


def test_the_vllm_example_with_a_stand_in_for_vllm(switches, monkeypatch):
    served = layer = Leaf("attention")
    for name in reversed(["model", "decoder", "layers", "10", "self_attn"]):
        served = torch.nn.ModuleDict({name: served})

    class LLM:
        def __init__(self, model, enforce_eager):
            assert enforce_eager

        def collective_rpc(self, function):
            assert function(SimpleNamespace(model_runner=SimpleNamespace(model=served))) is None

        def generate(self, prompts, sampling):
            for _ in range(sampling["max_tokens"]):
                layer(torch.ones(1))
            return []

    monkeypatch.setitem(sys.modules, "vllm", SimpleNamespace(LLM=LLM, SamplingParams=dict))
    runpy.run_path(ROOT / "examples" / "vllm" / "capture_layers.py", run_name="__main__")
    assert switches.launches == [("attention", "model.decoder.layers.10.self_attn")] * 4
