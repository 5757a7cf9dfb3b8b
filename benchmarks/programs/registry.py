"""The programs by name and set, and the inputs that they share."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

Run = Callable[[], object]
Prepare = Callable[[], Run]


class Program(NamedTuple):
    prepare: Prepare
    set: str  # `aside` is only ever scored, never studied


PROGRAMS: dict[str, Program] = {}


def program(set_name: str) -> Callable[[Prepare], None]:
    def register(prepare: Prepare) -> None:
        PROGRAMS[prepare.__name__] = Program(prepare, set_name)

    return register


def data(*shape: int, dtype: torch.dtype = torch.bfloat16, scale: float = 1 / 16) -> torch.Tensor:
    """Values that repeat with a short period, so that a capture compresses well."""
    count = math.prod(shape)
    period = (((torch.arange(23, device="cuda") * 7 % 23) - 10.5) * scale).to(dtype)
    return period.repeat(count // 23 + 1)[:count].view(shape).clone()


def indices(*shape: int, below: int = 1000) -> torch.Tensor:
    return torch.randint(below, shape, device="cuda")


def images(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
    return data(*shape, dtype=dtype).contiguous(memory_format=torch.channels_last)


def built(make: Callable[[], Any], dtype: torch.dtype = torch.bfloat16) -> Any:
    with torch.device("cuda"):
        model = make().to(dtype).eval()
    for weight in model.parameters():
        if weight.dim() > 1:
            weight.data.copy_(data(*weight.shape, dtype=dtype, scale=1 / 512))
    return model.to(memory_format=torch.channels_last)


def inference(model: Callable[..., object], *inputs: object, **options: object) -> Run:
    return torch.no_grad()(lambda: model(*inputs, **options))


def training(optimizer: torch.optim.Optimizer, loss: Callable[[], Any]) -> Run:
    def run() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return run
