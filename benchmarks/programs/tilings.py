"""Five Triton matrix products and an attention kernel, each under the tilings that an autotuner would try."""

import itertools
from functools import partial

import triton
import triton.language as tl
from registry import PROGRAMS, Program, Run, data

HEADS, LENGTH, WIDTH = 24, 1024, 64


@triton.jit
def product_kernel(
    a, b, out, COLUMNS: tl.constexpr, DEPTH: tl.constexpr, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr
):
    rows, columns = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, DEPTH, K):
        inner = start + tl.arange(0, K)
        left, right = tl.load(a + rows[:, None] * DEPTH + inner), tl.load(b + inner[:, None] * COLUMNS + columns)
        total = tl.dot(left, right, total)
    tl.store(out + rows[:, None] * COLUMNS + columns, total.to(tl.bfloat16))


@triton.jit
def attention_kernel(q, k, v, out, LENGTH: tl.constexpr, WIDTH: tl.constexpr, M: tl.constexpr, N: tl.constexpr):
    head, features = tl.program_id(1) * LENGTH * WIDTH, tl.arange(0, WIDTH)
    own = head + (tl.program_id(0) * M + tl.arange(0, M))[:, None] * WIDTH + features
    queries, total = tl.load(q + own), tl.zeros((M, WIDTH), tl.float32)
    highest, weight = tl.full((M,), -1e30, tl.float32), tl.zeros((M,), tl.float32)
    for start in range(0, LENGTH, N):
        others = head + (start + tl.arange(0, N))[:, None] * WIDTH + features
        scores = tl.dot(queries, tl.trans(tl.load(k + others))) * 0.18
        new_highest = tl.maximum(highest, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - new_highest[:, None]), tl.exp2(highest - new_highest)
        total = tl.dot(weights.to(tl.bfloat16), tl.load(v + others), total * decay[:, None])
        highest, weight = new_highest, weight * decay + tl.sum(weights, 1)
    tl.store(out + own, (total / weight[:, None]).to(tl.bfloat16))


def products(tiles: list[tuple[int, int]], rows: int, columns: int, depth: int) -> Run:
    tensors = [data(rows, depth), data(depth, columns), data(rows, columns)]
    return lambda: [
        product_kernel[rows // m, columns // n](*tensors, columns, depth, m, n, k, num_warps=warps, num_stages=stages)
        for (m, n), (k, warps, stages) in itertools.product(tiles, [(32, 4, 4), (64, 4, 3), (64, 8, 4), (128, 8, 2)])
    ]


def attentions(tiles: list[tuple[int, int]]) -> Run:
    tensors = [data(HEADS, LENGTH, WIDTH) for _ in range(4)]
    return lambda: [
        attention_kernel[LENGTH // m, HEADS](*tensors, LENGTH, WIDTH, m, n, num_warps=warps, num_stages=stages)
        for (m, n), (warps, stages) in itertools.product(tiles, [(4, 1), (4, 3), (8, 2), (8, 4)])
    ]


PRODUCT_TILES = [(32, 64), (64, 64), (64, 128), (128, 64), (128, 128), (64, 256), (256, 64)]
ATTENTION_TILES = [(32, 64), (64, 32), (64, 64), (64, 128), (128, 32), (128, 64), (128, 128)]
PROGRAMS["product_tilings"] = Program(partial(products, PRODUCT_TILES, 2048, 2048, 2048), "tilings")
PROGRAMS["projection_tilings"] = Program(partial(products, PRODUCT_TILES, 1536, 3072, 1280), "tilings")
PROGRAMS["wide_tilings"] = Program(partial(products, PRODUCT_TILES, 2560, 1792, 1536), "tilings")
PROGRAMS["tall_tilings"] = Program(partial(products, PRODUCT_TILES, 3328, 1280, 1792), "tilings")
PROGRAMS["deep_tilings"] = Program(partial(products, PRODUCT_TILES, 1792, 2304, 2560), "tilings")
PROGRAMS["attention_tilings"] = Program(partial(attentions, ATTENTION_TILES), "tilings")
