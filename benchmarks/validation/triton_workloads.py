"""Fused kernels as LLM servers write them in Triton."""

import torch
import triton
import triton.language as tl
from suite import Step, periodic, workload


@triton.jit
def rms_norm_kernel(x, residual, weight, out, WIDTH: tl.constexpr):
    column = tl.arange(0, WIDTH)
    at = tl.program_id(0) * WIDTH + column
    value = tl.load(x + at).to(tl.float32) + tl.load(residual + at).to(tl.float32)
    tl.store(out + at, value * tl.rsqrt(tl.sum(value * value, 0) / WIDTH + 1e-6) * tl.load(weight + column))


@triton.jit
def swiglu_kernel(gate, up, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(gate + at).to(tl.float32)
    tl.store(out + at, value * tl.sigmoid(value) * tl.load(up + at))


@triton.jit
def quantize_kernel(x, out, scales, GROUPS: tl.constexpr):
    group = tl.program_id(0) * GROUPS + tl.arange(0, GROUPS)
    at = group[:, None] * 128 + tl.arange(0, 128)[None, :]
    value = tl.load(x + at).to(tl.float32)
    scale = tl.max(tl.abs(value), 1) / 448
    tl.store(scales + group, scale)
    tl.store(out + at, (value / scale[:, None]).to(tl.float8e4nv))


@triton.jit
def linear_relu_kernel(x, weight, out, inputs, outputs, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    depth = tl.arange(0, 64)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, inputs, 64):
        left = tl.load(x + row[:, None] * inputs + start + depth[None, :])
        sums = tl.dot(left, tl.load(weight + column[None, :] * inputs + start + depth[:, None]), sums)
    tl.store(out + row[:, None] * outputs + column[None, :], tl.maximum(sums, 0))


@triton.jit
def paged_scores_kernel(queries, keys, scores, pages, PAGES_EACH: tl.constexpr):
    feature, slot = tl.arange(0, 128), tl.arange(0, 16)
    query = tl.load(queries + tl.program_id(0) * 128 + feature).to(tl.float32)
    for i in range(PAGES_EACH):
        entry = tl.program_id(0) * PAGES_EACH + i
        key = tl.load(keys + (tl.load(pages + entry) * 16 + slot[:, None]) * 128 + feature[None, :])
        tl.store(scores + entry * 16 + slot, tl.sum(key * query[None, :], 1))


@triton.jit
def rotary_kernel(x, cosines, sines, HEADS: tl.constexpr):
    half = tl.arange(0, 64)[None, :]
    at = x + (tl.program_id(0) * HEADS + tl.arange(0, HEADS)[:, None]) * 128 + half
    cosine, sine = tl.load(cosines + tl.program_id(0) * 64 + half), tl.load(sines + tl.program_id(0) * 64 + half)
    low, high = tl.load(at), tl.load(at + 64)
    tl.store(at, low * cosine - high * sine)
    tl.store(at + 64, high * cosine + low * sine)


@triton.jit
def log_sum_exp_kernel(logits, out, vocabulary, BLOCK: tl.constexpr):
    largest, total = -1e30, 0.0
    for start in range(0, vocabulary, BLOCK):
        value = tl.load(logits + tl.program_id(0) * vocabulary + start + tl.arange(0, BLOCK)).to(tl.float32)
        raised = tl.maximum(largest, tl.max(value, 0))
        total = total * tl.exp(largest - raised) + tl.sum(tl.exp(value - raised), 0)
        largest = raised
    tl.store(out + tl.program_id(0), largest + tl.log(total))


@triton.jit
def four_bit_product_kernel(x, packed, out, words, ROWS: tl.constexpr):
    row, word = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, 64)
    sums = tl.zeros((ROWS, 64), tl.float32)
    for start in range(0, words, 64):
        weights = tl.load(packed + row[:, None] * words + start + word[None, :])
        for nibble in tl.static_range(8):
            value = tl.load(x + nibble * words + start + word).to(tl.float32)
            sums += ((weights >> 4 * nibble & 15) - 8).to(tl.float32) * value[None, :]
    tl.store(out + row, tl.sum(sums, 1))


def rms_norm(rows: int) -> Step:
    x, residual, weight, out = periodic(rows, 4096), periodic(rows, 4096), periodic(4096), periodic(rows, 4096)
    return lambda: rms_norm_kernel[(rows,)](x, residual, weight, out, 4096, num_warps=8)


def linear_relu(shape: tuple[int, int, int], tile: tuple[int, int], warps: int, stages: int) -> Step:
    rows, inputs, outputs = shape
    x, weight, out = periodic(rows, inputs), periodic(outputs, inputs), periodic(rows, outputs)
    kernel = linear_relu_kernel[(rows // tile[0], outputs // tile[1])]
    return lambda: kernel(x, weight, out, inputs, outputs, *tile, num_warps=warps, num_stages=stages)


@workload("tuning")
def triton_rms_norm_decode() -> Step:
    return rms_norm(16)


@workload("tuning")
def triton_rms_norm_prefill() -> Step:
    return rms_norm(1536)


@workload("tuning")
def triton_swiglu() -> Step:
    gate, up, out = (periodic(5 << 20) for _ in range(3))
    return lambda: swiglu_kernel[(5 << 9,)](gate, up, out, 2048)


@workload("tuning")
def triton_quantize() -> Step:
    groups = 32768
    x, scales = periodic(groups, 128), periodic(groups, dtype=torch.float32)
    out = torch.empty_like(x, dtype=torch.float8_e4m3fn)
    return lambda: quantize_kernel[(groups // 16,)](x, out, scales, 16)


@workload("tuning")
def triton_linear_wide_tiles() -> Step:
    return linear_relu((2048, 768, 2048), (128, 256), warps=8, stages=3)


@workload("tuning")
def triton_linear_small_tiles() -> Step:
    return linear_relu((1024, 1024, 1536), (64, 64), warps=4, stages=4)


@workload("tuning")
def triton_linear_decode() -> Step:
    return linear_relu((16, 2048, 8192), (16, 64), warps=4, stages=5)


@workload("tuning")
def triton_paged_scores() -> Step:
    sequences, pages_each = 512, 16
    count = sequences * pages_each
    pages = (torch.arange(count, device="cuda") * 2731 % count).int()
    queries, keys, scores = periodic(sequences, 128), periodic(count * 16, 128), periodic(count * 16)
    return lambda: paged_scores_kernel[(sequences,)](queries, keys, scores, pages, pages_each)


@workload("aside")
def triton_rotary() -> Step:
    tokens = 1280
    x, cosines, sines = periodic(tokens, 32, 128), periodic(tokens, 64), periodic(tokens, 64)
    return lambda: rotary_kernel[(tokens,)](x, cosines, sines, 32)


@workload("aside")
def triton_log_sum_exp() -> Step:
    rows, vocabulary = 640, 49152
    logits, out = periodic(rows, vocabulary), periodic(rows, dtype=torch.float32)
    return lambda: log_sum_exp_kernel[(rows,)](logits, out, vocabulary, 4096, num_warps=8)


@workload("aside")
def triton_four_bit_product() -> Step:
    rows, words = 5120, 512
    x, out = periodic(8 * words), periodic(rows)
    packed = periodic(rows, words, dtype=torch.int32, scale=12345677)
    return lambda: four_bit_product_kernel[(rows // 16,)](x, packed, out, words, 16)


@workload("aside")
def triton_linear_deep() -> Step:
    return linear_relu((1536, 3072, 1280), (128, 128), warps=8, stages=4)
