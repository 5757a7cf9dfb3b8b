"""A transformer layer whose launches run back to back: once for a capture, or timed with no profiler attached."""

import argparse
import json
import statistics

import torch
from suite import Step, periodic, run_measured
from torch.nn import functional

WIDTH, HEADS, HIDDEN = 1536, 12, 4096
# Sequences, new tokens of each, and tokens already in the cache.
PHASES = {"prefill": (1, 512, 0), "decode": (8, 1, 767)}


def layer(batch: int, tokens: int, cached: int) -> Step:
    shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (2 * HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    to_qkv, to_output, to_hidden, from_hidden = (periodic(*shape, scale=1 / 1024) for shape in shapes)
    x, gain = periodic(batch, tokens, WIDTH), periodic(WIDTH)
    keys, values = (periodic(batch, HEADS, cached + tokens, WIDTH // HEADS) for _ in range(2))

    def step() -> torch.Tensor:
        qkv = functional.linear(functional.rms_norm(x, [WIDTH], gain), to_qkv)
        q, k, v = qkv.view(batch, tokens, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        keys[:, :, cached:], values[:, :, cached:] = k, v
        mixed = functional.scaled_dot_product_attention(q, keys, values, is_causal=not cached)
        y = x + functional.linear(mixed.transpose(1, 2).reshape(x.shape), to_output)
        gate, up = functional.linear(functional.rms_norm(y, [WIDTH], gain), to_hidden).chunk(2, -1)
        return y + functional.linear(functional.silu(gate) * up, from_hidden)

    return step


def nanoseconds_between_events(step: Step) -> float:
    """L2 starts with other data, as in a whole model. A sleeping kernel lets the host queue all launches first."""
    other_data = periodic(128 << 20)
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times = []
    for _ in range(31):
        other_data.sum()
        torch.cuda._sleep(8_000_000)
        start.record()
        step()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop) * 1e6)
    return statistics.median(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*PHASES, "time"], help="a phase to run once, or time both and print JSON")
    what = parser.parse_args().what
    if what == "time":
        events_alone = nanoseconds_between_events(lambda: None)
        times = {name: nanoseconds_between_events(layer(*phase)) - events_alone for name, phase in PHASES.items()}
        print(json.dumps({"format": 1, "events_alone_ns": events_alone, "time_ns": times}))
    else:
        run_measured(what, layer(*PHASES[what]))
