"""Library kernels that test the energy model. None is among the loads of `warpglass tune --power`.

kernels.py repeat    prints each one's window and time, on zeros and on random values, to be read with a profile
kernels.py launch    runs each once between cudaProfilerStart and cudaProfilerStop, in an NVTX range with its name
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F

BF16, FP16, FP32, FP64 = torch.bfloat16, torch.float16, torch.float32, torch.float64
MEGA = 1 << 20
Run = Callable[[], object]
Data = Callable[..., torch.Tensor]


def gemm(data: Data, m: int, n: int, k: int, dtype: torch.dtype = BF16) -> Run:
    return partial(F.linear, data(m, k, dtype=dtype), data(n, k, dtype=dtype))


def with_tf32(run: Run) -> Run:
    def allowing() -> None:
        torch.backends.cuda.matmul.allow_tf32 = True
        run()
        torch.backends.cuda.matmul.allow_tf32 = False

    return allowing


def fp8_gemm(data: Data, m: int, n: int, k: int) -> Run:
    a, b, one = data(m, k).to(torch.float8_e4m3fn), data(n, k).to(torch.float8_e4m3fn), torch.ones((), device="cuda")
    return partial(torch._scaled_mm, a, b.t(), one, one, out_dtype=BF16)


def attention(data: Data, backend: str, batch: int, queries: int, keys: int, width: int) -> Run:
    q, k, v = (data(batch, 16, length, width) for length in (queries, keys, keys))

    def run() -> None:
        with torch.nn.attention.sdpa_kernel(getattr(torch.nn.attention.SDPBackend, backend)):
            F.scaled_dot_product_attention(q, k, v)

    return run


def picture(data: Data, *shape: int) -> torch.Tensor:
    return data(*shape, dtype=FP16).contiguous(memory_format=torch.channels_last)


def indices(count: int, below: int) -> torch.Tensor:
    return torch.randint(below, (count,), device="cuda")


KERNELS: dict[str, Callable[[Data], Run]] = {
    "gemm_4096": lambda d: gemm(d, 4096, 4096, 4096),
    "gemm_2048": lambda d: gemm(d, 2048, 2048, 2048),
    "gemm_fp16_wide": lambda d: gemm(d, 512, 8192, 2048, FP16),
    "gemm_shallow": lambda d: gemm(d, 8192, 4096, 256),
    "gemm_64_rows": lambda d: gemm(d, 64, 14336, 4096),
    "gemv": lambda d: gemm(d, 1, 14336, 4096),
    "gemm_batched": lambda d: partial(torch.bmm, d(64, 512, 256), d(64, 256, 512)),
    "gemm_fp8": lambda d: fp8_gemm(d, 2048, 4096, 2048),
    "gemm_tf32": lambda d: with_tf32(gemm(d, 2048, 2048, 1024, FP32)),
    "gemm_fp32": lambda d: gemm(d, 1024, 1024, 512, FP32),
    "gemm_fp64": lambda d: gemm(d, 1024, 1024, 1024, FP64),
    "attention_flash": lambda d: attention(d, "FLASH_ATTENTION", 1, 1024, 1024, 128),
    "attention_cudnn": lambda d: attention(d, "CUDNN_ATTENTION", 2, 1024, 1024, 64),
    "attention_decode": lambda d: attention(d, "FLASH_ATTENTION", 8, 1, 2048, 128),
    "convolution_3x3": lambda d: partial(F.conv2d, picture(d, 32, 128, 28, 28), picture(d, 256, 128, 3, 3), padding=1),
    "convolution_depthwise": lambda d: partial(
        F.conv2d, picture(d, 16, 256, 56, 56), picture(d, 256, 1, 3, 3), padding=1, groups=256
    ),
    "max_pool": lambda d: partial(F.max_pool2d, picture(d, 4, 64, 112, 112), 3, 2, 1),
    "add": lambda d: partial(torch.add, d(20 * MEGA), d(20 * MEGA)),
    "add_in_l2": lambda d: partial(torch.add, d(3 * MEGA), d(3 * MEGA)),
    "scale_fp64": lambda d: partial(torch.mul, d(8 * MEGA, dtype=FP64), 1.7),
    "cast": lambda d: partial(d(20 * MEGA, dtype=FP32).to, BF16),
    "gelu": lambda d: partial(F.gelu, d(12 * MEGA)),
    "silu": lambda d: partial(F.silu, d(16 * MEGA)),
    "broadcast_multiply": lambda d: partial(torch.mul, d(2048, 4096), d(4096)),
    "transpose": lambda d: d(2048, 4096, dtype=FP32).t().contiguous,
    "concatenate": lambda d: partial(torch.cat, [d(4096, 2048), d(4096, 2048)], 1),
    "sum_of_rows": lambda d: partial(d(8192, 4096, dtype=FP32).sum, 1),
    "sum_of_columns": lambda d: partial(d(8192, 4096).sum, 0),
    "softmax": lambda d: partial(F.softmax, d(12288, 1024), -1),
    "layer_norm": lambda d: partial(F.layer_norm, d(4096, 4096), [4096], d(4096), d(4096)),
    "cumulative_sum": lambda d: partial(torch.cumsum, d(16 * MEGA, dtype=FP32), 0),
    "embedding": lambda d: partial(F.embedding, indices(16384, 65536), d(65536, 2048)),
    "index_add": lambda d: partial(
        d(65536, 128, dtype=FP32).index_add_, 0, indices(32768, 65536), d(32768, 128, dtype=FP32)
    ),
    "fft": lambda d: partial(torch.fft.fft, torch.view_as_complex(d(4096, 1024, 2, dtype=FP32))),
}


def cases() -> Iterator[tuple[str, Run]]:
    torch.manual_seed(0)
    for name, prepare in KERNELS.items():
        for values, make in (("zeros", torch.zeros), ("random", torch.randn)):
            run = prepare(lambda *shape, dtype=BF16, make=make: make(shape, dtype=dtype, device="cuda"))
            for _ in range(2):
                run()
            torch.cuda.synchronize()
            yield f"{name}.{values}", run


def repeat(name: str, run: Run) -> None:
    graph, launches = torch.cuda.CUDAGraph(), 50
    with torch.cuda.graph(graph):
        for _ in range(launches):
            run()

    def replay_for(seconds: float) -> tuple[int, int, int]:
        start, count = time.monotonic_ns(), 0
        while time.monotonic_ns() - start < seconds * 1e9:
            for _ in range(8):
                graph.replay()
            torch.cuda.synchronize()
            count += 8 * launches
        return start, time.monotonic_ns(), count

    # Products of random values may reach the power limit, and the governor then needs time.
    may_be_capped = name.startswith(("gemm", "attention", "convolution_3")) and name.endswith("random")
    replay_for(1.2 if may_be_capped else 0.35)
    start, end, count = replay_for(1.0 if may_be_capped else 0.75)
    print(json.dumps({"name": name, "start": start, "end": end, "ns": (end - start) / count}), flush=True)
    time.sleep(0.45)  # or the board would heat as under minutes of load, and leak more


def launch(name: str, run: Run) -> None:
    torch.cuda.cudart().cudaProfilerStart()
    with torch.cuda.nvtx.range(name):
        run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


if __name__ == "__main__":
    if sys.argv[1:] not in (["repeat"], ["launch"]):
        sys.exit(__doc__)
    for case in cases():
        {"repeat": repeat, "launch": launch}[sys.argv[1]](*case)
