"""Steps whose time depends on how their nodes overlap: streams, graph branches, dependent launches and copies."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import dependent_kernels
import torch
from torch.nn import functional

Run = Callable[[], object]


@dataclass(frozen=True)
class Step:
    prepare: Callable[[], Run]
    in_graph: bool
    is_aside: bool  # only ever scored, never studied


STEPS: dict[str, Step] = {}


def step(*, in_graph: bool, is_aside: bool = False) -> Callable[[Callable[[], Run]], None]:
    def register(prepare: Callable[[], Run]) -> None:
        STEPS[prepare.__name__] = Step(prepare, in_graph, is_aside)

    return register


def data(*shape: int, dtype: torch.dtype = torch.bfloat16, scale: float = 1 / 256) -> torch.Tensor:
    """Values that repeat with a short period, so that a capture compresses well."""
    count = math.prod(shape)
    period = ((torch.arange(17, device="cuda") * 7 % 17 - 8) * scale).to(dtype)
    return period.repeat(count // 17 + 1)[:count].view(shape).clone()


def pinned(*shape: int) -> torch.Tensor:
    return data(*shape).cpu().pin_memory()


def side_by_side(streams: Sequence[torch.cuda.Stream], branch: Callable[[int], torch.Tensor]) -> list[torch.Tensor]:
    """Runs branch(i) on each stream, between a fork from the current stream and a join into it."""
    here, results = torch.cuda.current_stream(), []
    for index, stream in enumerate(streams):
        stream.wait_stream(here)
        with torch.cuda.stream(stream):
            results.append(branch(index))
    for stream in streams:
        here.wait_stream(stream)
    return results


def new_streams(count: int) -> list[torch.cuda.Stream]:
    return [torch.cuda.Stream() for _ in range(count)]


@step(in_graph=False)
def two_stage_pipeline() -> Run:
    """Microbatches pass from one stream to the next through events."""
    batches, up, down = [data(256, 1024) for _ in range(6)], data(1024, 2048), data(2048, 1024)
    (second,) = new_streams(1)

    def run() -> torch.Tensor:
        first, hidden, outputs = torch.cuda.current_stream(), [], []
        for batch in batches:
            hidden.append(functional.gelu(batch @ up))
            second.wait_stream(first)
            with torch.cuda.stream(second):
                outputs.append(functional.layer_norm(hidden[-1] @ down, [1024]))
        first.wait_stream(second)
        return torch.cat(outputs)

    return run


@step(in_graph=False)
def statistics_on_streams() -> Run:
    """Three rounds of reductions of unequal length, each forked and joined."""
    x, streams = data(1024, 2048, dtype=torch.float32), new_streams(3)
    measures = [lambda y: y.abs().amax(1), lambda y: y.softmax(1).square().sum(1), lambda y: y.mean(1)]

    def one_round(y: torch.Tensor) -> torch.Tensor:
        return y + torch.stack(side_by_side(streams, lambda i: measures[i](y))).sum(0)[:, None]

    return lambda: one_round(one_round(one_round(x * 2)))


@step(in_graph=False)
def experts_on_streams() -> Run:
    """Two layers of four experts, which get different numbers of tokens."""
    x, streams, counts = data(480, 1024), new_streams(4), [32, 64, 128, 256]
    weights = [(data(1024, 1536), data(1536, 1024)) for _ in streams]

    def layer(y: torch.Tensor) -> torch.Tensor:
        parts = functional.layer_norm(y, [1024]).split(counts)
        return y + torch.cat(side_by_side(streams, lambda i: functional.silu(parts[i] @ weights[i][0]) @ weights[i][1]))

    return lambda: layer(layer(x))


@step(in_graph=True)
def inception_blocks() -> Run:
    """Convolutions of three sizes and a pooling, in branches."""
    x, streams = data(8, 128, 28, 28).contiguous(memory_format=torch.channels_last), new_streams(4)
    filters = [data(32, 128, size, size).contiguous(memory_format=torch.channels_last) for size in (1, 3, 5, 1)]

    def block(y: torch.Tensor) -> torch.Tensor:
        def branch(i: int) -> torch.Tensor:
            source = functional.max_pool2d(y, 3, 1, 1) if i == 3 else y
            return functional.conv2d(source, filters[i], padding=filters[i].shape[-1] // 2).relu()

        return torch.cat(side_by_side(streams, branch), 1)

    return lambda: block(block(x.relu()))


@step(in_graph=True)
def eight_small_chains() -> Run:
    """More branches than a graph gets queues, of kernels that are mostly launch latency."""
    x, streams = data(8, 64, 1024), new_streams(8)

    def run() -> torch.Tensor:
        y = x + 1

        def chain(i: int) -> torch.Tensor:
            z = y[i]
            for _ in range(2 + i % 3):
                z = (z * 0.5).tanh().softmax(1)
            return z

        return torch.stack(side_by_side(streams, chain))

    return run


@step(in_graph=True)
def two_towers() -> Run:
    """A narrow and a wide network side by side, and the similarity of their outputs."""
    x, streams = data(512, 1024), new_streams(2)
    widths = [(1024, 512, 512, 512, 256), (1024, 3072, 2048, 256)]
    towers = [[data(a, b) for a, b in itertools.pairwise(sizes)] for sizes in widths]

    def run() -> torch.Tensor:
        y = functional.layer_norm(x, [1024])

        def tower(i: int) -> torch.Tensor:
            z = y
            for weight in towers[i]:
                z = (z @ weight).relu()
            return functional.normalize(z)

        left, right = side_by_side(streams, tower)
        return (left @ right.T).log_softmax(1)

    return run


@step(in_graph=True)
def dependent_norms() -> Run:
    """Short kernels, each of which lets the next one start at once."""
    x, gain = data(64, 4096), data(4096, scale=1 / 8)

    def run() -> torch.Tensor:
        y = x
        for _ in range(32):
            y = dependent_kernels.rms_norm(y, gain)
        return y

    return run


@step(in_graph=False)
def dependent_matrix_vector() -> Run:
    """Each launch loads its weights while the one before is still running."""
    x, weights = data(2048), [data(2048, 2048) for _ in range(16)]

    def run() -> torch.Tensor:
        y = x
        for weight in weights:
            y = dependent_kernels.matrix_vector(weight, y)
        return y

    return run


@step(in_graph=True)
def dependent_decoder() -> Run:
    """The feed-forward part of eight layers for one token, as one chain of dependent launches."""
    x, gain = data(1, 1024), data(1024, scale=1 / 8)
    layers = [(data(4096, 1024), data(1024, 4096)) for _ in range(8)]

    def run() -> torch.Tensor:
        y = x
        for up, down in layers:
            hidden = dependent_kernels.matrix_vector(up, dependent_kernels.rms_norm(y, gain))
            y = dependent_kernels.matrix_vector(down, hidden)[None]
        return y

    return run


@step(in_graph=False)
def prefetched_weights() -> Run:
    """Each layer's weights come from the host while the layer before runs."""
    x, (copier,) = data(8192, 1024), new_streams(1)
    weights = [(pinned(1024, 1024), data(1024, 1024)) for _ in range(4)]

    def run() -> torch.Tensor:
        here, y = torch.cuda.current_stream(), x * 2
        copier.wait_stream(here)
        for on_host, weight in weights:
            with torch.cuda.stream(copier):
                weight.copy_(on_host, non_blocking=True)
            here.wait_stream(copier)
            y = (y @ weight).relu()
        return y

    return run


@step(in_graph=True)
def checkpoint_beside_compute() -> Run:
    """Activations go to the host and to a second buffer while the next layers run; the gain stays on the host."""
    x, weight, streams = data(1024, 2048), data(2048, 2048), new_streams(3)
    on_host, spare, gain = pinned(1024, 2048), data(1024, 2048), pinned(2048)

    def run() -> torch.Tensor:
        y = x @ weight
        work = [
            lambda: on_host.copy_(y, non_blocking=True),
            lambda: spare.copy_(y),
            lambda: ((y @ weight).relu() @ weight).sum(0, keepdim=True),
        ]
        return dependent_kernels.rms_norm(side_by_side(streams, lambda i: work[i]())[2], gain, is_dependent=False)

    return run


@step(in_graph=False)
def streamed_batches() -> Run:
    """Batches come from the host, pass through a layer and go back, on three streams."""
    weight, (inward, outward) = data(1024, 4096), new_streams(2)
    batches = [(pinned(1024, 1024), data(1024, 1024), pinned(1024, 512)) for _ in range(4)]
    down, count = data(4096, 512), data(1024)

    def run() -> torch.Tensor:
        here, results = torch.cuda.current_stream(), []
        count.add_(1)
        inward.wait_stream(here)
        for source, batch, target in batches:
            with torch.cuda.stream(inward):
                batch.copy_(source, non_blocking=True)
            here.wait_stream(inward)
            results.append(functional.gelu(batch @ weight) @ down)
            outward.wait_stream(here)
            with torch.cuda.stream(outward):
                target.copy_(results[-1], non_blocking=True)
        here.wait_stream(outward)
        return count.sub_(1)

    return run


@step(in_graph=False, is_aside=True)
def optimizer_beside_backward() -> Run:
    """Each layer's weights are updated on a second stream while the gradient moves on to the layer before."""
    (updater,), gradient = new_streams(1), data(2048, 1024)
    layers = [(data(2048, 1024), data(1024, 1024), data(1024, 1024)) for _ in range(4)]

    def run() -> torch.Tensor:
        here, y, kept = torch.cuda.current_stream(), gradient * 2, []
        for activations, weight, momentum in layers:
            kept.append(activations.T @ y)
            y = (y @ weight).tanh()
            updater.wait_stream(here)
            with torch.cuda.stream(updater):
                weight.add_(momentum.lerp_(kept[-1], 0.0), alpha=0.0)
        here.wait_stream(updater)
        return y.sum(1)

    return run


@step(in_graph=False, is_aside=True)
def requests_on_streams() -> Run:
    """Two requests of different lengths pass through the same three layers, each on its own stream."""
    x, streams, weights = data(1408, 768), new_streams(2), [(data(768, 3072), data(3072, 768)) for _ in range(3)]

    def run() -> torch.Tensor:
        requests = functional.layer_norm(x, [768]).split([384, 1024])

        def serve(i: int) -> torch.Tensor:
            y = requests[i]
            for up, down in weights:
                y = y + functional.gelu(y @ up) @ down
            return y

        return torch.cat(side_by_side(streams, serve))

    return run


@step(in_graph=True, is_aside=True)
def attention_projections() -> Run:
    """Queries, keys and values are projected and scaled in three branches, in two layers."""
    x, streams = data(1024, 1024), new_streams(3)
    layers = [[data(1024, 1024) for _ in range(4)] for _ in range(2)]

    def layer(y: torch.Tensor, weights: list[torch.Tensor]) -> torch.Tensor:
        normed = functional.layer_norm(y, [1024])
        parts = side_by_side(streams, lambda i: ((normed @ weights[i]) * 0.5).view(4, 256, 8, 128).transpose(1, 2))
        mixed = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2])
        return y + mixed.transpose(1, 2).reshape(1024, 1024) @ weights[3]

    return lambda: layer(layer(x, layers[0]), layers[1])


@step(in_graph=True, is_aside=True)
def feature_pyramid() -> Run:
    """The heads of a detector, on three sizes of feature map side by side."""
    streams, filters = new_streams(3), data(64, 64, 3, 3).contiguous(memory_format=torch.channels_last)
    x = data(4, 64, 64, 64).contiguous(memory_format=torch.channels_last)

    def run() -> torch.Tensor:
        y = x.relu()

        def head(i: int) -> torch.Tensor:
            z = functional.avg_pool2d(y, 2**i) if i else y
            for _ in range(3):
                z = functional.silu(functional.conv2d(z, filters, padding=1))
            return z.flatten(2).sigmoid()

        return torch.cat(side_by_side(streams, head), 2)

    return run


@step(in_graph=True, is_aside=True)
def dependent_bottlenecks() -> Run:
    """Ten layers for one token that narrow it and widen it again, as one chain of dependent launches."""
    x, gain = data(1, 2048), data(2048, scale=1 / 8)
    layers = [(data(1024, 2048), data(2048, 1024)) for _ in range(10)]

    def run() -> torch.Tensor:
        y = x
        for down, up in layers:
            narrow = dependent_kernels.matrix_vector(down, dependent_kernels.rms_norm(y, gain))
            y = dependent_kernels.matrix_vector(up, narrow)[None]
        return y

    return run


@step(in_graph=True, is_aside=True)
def swapped_cache() -> Run:
    """One request's cache leaves for the host and another's comes back, beside three layers; then it is used."""
    x, weight, streams = data(4096, 1024), data(1024, 1024), new_streams(3)
    leaving, swapped_out, swapped_in, arriving = (
        data(1024, 1024),
        pinned(1024, 1024),
        pinned(3072, 1024),
        data(3072, 1024),
    )

    def run() -> torch.Tensor:
        y = x + 1
        work = [
            lambda: swapped_out.copy_(leaving, non_blocking=True),
            lambda: arriving.copy_(swapped_in, non_blocking=True),
            lambda: ((y @ weight).relu() @ weight).relu() @ weight,
        ]
        queries = side_by_side(streams, lambda i: work[i]())[2][:512]
        return (queries @ arriving.T).softmax(1) @ arriving

    return run
