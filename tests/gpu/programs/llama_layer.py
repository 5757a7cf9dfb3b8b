"""Runs a small Llama in prefill and decode, beside a 20 GB tensor, with one decoder layer hooked.

With --profile FILE it writes instead the names of that layer's kernels, as torch.profiler sees them.
"""

import json
import sys

import torch
from torch_hook import TorchModelHookWrapper, hook_nvbit_to_layer
from transformers import LlamaConfig, LlamaModel

LAYER = "layers.1"


def build_model():
    config = LlamaConfig(
        vocab_size=256,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=2,
        num_attention_heads=16,
        num_key_value_heads=4,
    )
    with torch.device("cuda"):
        model = LlamaModel(config).to(torch.bfloat16).eval()
    # Weights that repeat keep the capture small enough to move.
    for weight in model.parameters():
        pattern = torch.arange(weight.numel(), device="cuda") % 61 * 37 % 61 - 30
        weight.copy_((pattern / 1024 + (weight.dim() == 1)).view_as(weight))
    return model


def profile_layer(layer, names):
    forward = layer.forward

    def profiled(*arguments, **keywords):
        torch.cuda.synchronize()
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            output = forward(*arguments, **keywords)
            torch.cuda.synchronize()
        events = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
        events.sort(key=lambda event: event.time_range.start)
        names.extend(event.name for event in events if not event.name.startswith(("Memcpy", "Memset")))
        return output

    layer.forward = profiled


@torch.no_grad()
def main():
    ballast = torch.empty(20 * 10**9, dtype=torch.uint8, device="cuda")
    model = build_model()
    names = []
    if "--profile" in sys.argv:
        profile_layer(model.get_submodule(LAYER), names)
    else:
        hook_nvbit_to_layer(TorchModelHookWrapper(model), LAYER)
    prefill = model(torch.arange(128, device="cuda")[None] % 7, use_cache=True)
    decode = model(torch.tensor([[3]], device="cuda"), past_key_values=prefill.past_key_values)
    print([result.last_hidden_state.double().sum().item() for result in (prefill, decode)], ballast.numel())
    if "--profile" in sys.argv:
        with open(sys.argv[-1], "w") as file:
            json.dump(names, file)


main()
