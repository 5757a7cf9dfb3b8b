"""Captures chosen layers of a model that vLLM serves, in the prefill and in every decode step.

scripts/run.sh python examples/vllm/capture_layers.py
warpglass sim traces
"""

from typing import Any

from torch_hook import TorchModelHookWrapper, hook_nvbit_to_layer
from vllm import LLM, SamplingParams

LAYERS = ["model.decoder.layers.10.self_attn"]


def hook_layers(worker: Any) -> None:
    """Runs in the worker that holds the model. A result would have to travel back, so there is none."""
    wrapper = TorchModelHookWrapper(worker.model_runner.model)
    for layer in LAYERS:
        hook_nvbit_to_layer(wrapper, layer)


def main() -> None:
    # Without enforce_eager, vLLM would compile the model and record its graphs before the hooks are in place.
    llm = LLM(model="facebook/opt-125m", enforce_eager=True)
    llm.collective_rpc(hook_layers)
    for result in llm.generate(["The capital of France is"], SamplingParams(temperature=0, max_tokens=4)):
        print(result.outputs[0].text)


if __name__ == "__main__":
    main()
