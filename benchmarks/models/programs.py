"""Whole models with random weights. Each runs one step between cudaProfilerStart and cudaProfilerStop."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers

Run = Callable[[], object]

LLAMA_8B = {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8}


def model_of(family: str, head: str, layers: int, **sizes: Any) -> Any:
    config = getattr(transformers, f"{family}Config")(**{"vocab_size": 32000, "num_hidden_layers": layers} | sizes)
    with torch.device("cuda"):
        return getattr(transformers, family + head)._from_config(config, dtype=torch.bfloat16).eval()


def widths(hidden: int, intermediate: int) -> dict[str, int]:
    heads = {"num_attention_heads": hidden // 64, "num_key_value_heads": hidden // 256}
    return {"hidden_size": hidden, "intermediate_size": intermediate} | heads


def tokens(*shape: int) -> torch.Tensor:
    return torch.randint(1000, shape, device="cuda")


class Replay:
    """The work as a graph. It holds on to the work, whose tensors the graph uses."""

    def __init__(self, run: Run) -> None:
        for _ in range(3):
            run()
        self.run, self.graph = run, torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            run()

    def __call__(self) -> None:
        self.graph.replay()


def prefill(model: Any, batch: int, length: int) -> Run:
    return partial(torch.no_grad()(model), tokens(batch, length), use_cache=False)


def decode(model: Any, batch: int, context: int) -> Run:
    with torch.no_grad():
        cache, last = model(tokens(batch, context), use_cache=True).past_key_values, tokens(batch, 1)

    @torch.no_grad()
    def run() -> object:
        logits = model(last, past_key_values=cache, use_cache=True).logits
        cache.crop(-1)
        return logits[:, -1].argmax(-1)

    return run


def training(model: Any, batch: int, length: int) -> Run:
    optimizer, inputs = torch.optim.AdamW(model.train().parameters(), fused=True), tokens(batch, length)

    def run() -> None:
        optimizer.zero_grad()
        model(inputs, labels=inputs).loss.backward()
        optimizer.step()

    return run


def generate(model: Any, batch: int, prompt: int) -> Run:
    return partial(model.generate, tokens(batch, prompt), min_new_tokens=32, max_new_tokens=32, do_sample=False)


def experts(layers: int, length: int, count: int, implementation: str) -> Run:
    sizes = widths(1024, 1536) | {"num_local_experts": count, "experts_implementation": implementation}
    return prefill(model_of("Mixtral", "Model", layers, **sizes), 1, length)


# The sampler was tuned with none of those whose names end in `aside`.
PROGRAMS: dict[str, Callable[[], Run]] = {
    "decode_8b": lambda: Replay(decode(model_of("Llama", "ForCausalLM", 32, **LLAMA_8B, vocab_size=128256), 1, 512)),
    "prefill_8b": lambda: Replay(prefill(model_of("Llama", "Model", 32, **LLAMA_8B), 1, 2048)),
    "layers": lambda: Replay(prefill(model_of("Llama", "Model", 12, **widths(2048, 5632)), 1, 128)),
    "experts": lambda: experts(8, 128, 8, "eager"),
    "training": lambda: training(model_of("Llama", "ForCausalLM", 8, **widths(512, 1408), vocab_size=2048), 2, 128),
    "generate": lambda: generate(model_of("Qwen2", "ForCausalLM", 4, **widths(768, 2048), vocab_size=8192), 1, 48),
    "layers_aside": lambda: Replay(decode(model_of("Qwen3", "ForCausalLM", 16, **widths(1536, 4096)), 8, 300)),
    "experts_aside": lambda: experts(10, 96, 16, "grouped_mm"),
    "training_aside": lambda: training(model_of("Bert", "ForMaskedLM", 6, vocab_size=2048), 2, 128),
    "generate_aside": lambda: generate(model_of("GPT2", "LMHeadModel", 4, vocab_size=8192), 2, 110),
}


def nanoseconds(run: Run) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    for _ in range(15):
        run()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1e6)
    return statistics.median(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--time", action="store_true", help="print the step's nanoseconds instead")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    step = PROGRAMS[arguments.program]()
    step()
    torch.cuda.synchronize()
    if arguments.time:
        print(f"{nanoseconds(step):.0f}")
    else:
        torch.cuda.cudart().cudaProfilerStart()
        step()
        torch.cuda.synchronize()
        torch.cuda.cudart().cudaProfilerStop()
