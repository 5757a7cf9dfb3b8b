"""Library kernels of LLM inference, training and convolutional networks."""

import torch
from suite import Step, periodic, workload
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def linear(rows: int, inputs: int, outputs: int) -> Step:
    x, weight = periodic(rows, inputs), periodic(outputs, inputs)
    return lambda: functional.linear(x, weight)


def attention(backend: SDPBackend, batch: int, queries: int, keys: int, width: int) -> Step:
    q, k, v = periodic(batch, 8, queries, width), periodic(batch, 8, keys, width), periodic(batch, 8, keys, width)

    def step() -> torch.Tensor:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(q, k, v)

    return step


def images(*shape: int) -> torch.Tensor:
    batch, channels, height, width = shape
    return periodic(batch, height, width, channels).permute(0, 3, 1, 2)


@workload("tuning")
def prefill_projection() -> Step:
    return linear(1024, 1536, 3072)


@workload("tuning")
def prefill_down_projection() -> Step:
    return linear(768, 5120, 1280)


@workload("tuning")
def decode_projection() -> Step:
    return linear(48, 3072, 6144)


@workload("tuning")
def decode_logits() -> Step:
    return linear(4, 2048, 32000)


@workload("tuning")
def batched_products() -> Step:
    a, b = periodic(96, 256, 64, dtype=torch.float16), periodic(96, 64, 256, dtype=torch.float16)
    return lambda: torch.bmm(a, b)


@workload("tuning")
def prefill_attention() -> Step:
    return attention(SDPBackend.FLASH_ATTENTION, 4, 768, 768, 64)


@workload("tuning")
def prefill_attention_cudnn() -> Step:
    return attention(SDPBackend.CUDNN_ATTENTION, 3, 640, 640, 128)


@workload("tuning")
def cross_attention() -> Step:
    return attention(SDPBackend.EFFICIENT_ATTENTION, 4, 256, 512, 64)


@workload("tuning")
def decode_attention() -> Step:
    return attention(SDPBackend.FLASH_ATTENTION, 6, 1, 3072, 128)


@workload("tuning")
def cache_append() -> Step:
    cache, fresh = periodic(8, 8, 1000, 128), periodic(8, 8, 1, 128)
    return lambda: torch.cat([cache, fresh], dim=2)


@workload("tuning")
def greedy_sampling() -> Step:
    logits = periodic(64, 50000, dtype=torch.float32)
    return lambda: logits.argmax(-1)


@workload("tuning")
def row_sort() -> Step:
    scores = periodic(200, 1024, dtype=torch.float32)
    return lambda: scores.sort(-1)


@workload("tuning")
def linear_backward() -> Step:
    x, weight, bias = (periodic(*shape).requires_grad_() for shape in [(1536, 768), (2304, 768), (2304,)])
    y, gradient = functional.linear(x, weight, bias), periodic(1536, 2304)
    return lambda: torch.autograd.grad(y, [x, weight, bias], gradient, retain_graph=True)


@workload("tuning")
def loss_and_gradient() -> Step:
    logits = periodic(384, 8192, dtype=torch.float32).requires_grad_()
    labels = torch.arange(384, device="cuda")
    return lambda: torch.autograd.grad(functional.cross_entropy(logits, labels), logits)


@workload("tuning")
def optimizer_step() -> Step:
    weights = [periodic(1024, 1024, dtype=torch.float32).requires_grad_() for _ in range(4)]
    for weight in weights:
        weight.grad = periodic(1024, 1024, dtype=torch.float32)
    return torch.optim.AdamW(weights, fused=True).step


@workload("tuning")
def cast_weights() -> Step:
    master = periodic(24 << 20, dtype=torch.float32)
    return lambda: master.to(torch.bfloat16)


@workload("tuning")
def convolution_3x3() -> Step:
    x, weight = images(16, 128, 28, 28), images(128, 128, 3, 3)
    return lambda: functional.conv2d(x, weight, padding=1)


@workload("tuning")
def convolution_strided() -> Step:
    x, weight = images(16, 64, 56, 56), images(192, 64, 3, 3)
    return lambda: functional.conv2d(x, weight, stride=2, padding=1)


@workload("tuning")
def convolution_depthwise() -> Step:
    x, weight = periodic(8, 96, 56, 56, dtype=torch.float32), periodic(96, 1, 3, 3, dtype=torch.float32)
    return lambda: functional.conv2d(x, weight, padding=1, groups=96)


@workload("tuning")
def batch_norm() -> Step:
    x = periodic(32, 64, 32, 32, dtype=torch.float32)
    return lambda: functional.batch_norm(x, None, None, training=True)


@workload("tuning")
def max_pool() -> Step:
    x = images(8, 64, 56, 56)
    return lambda: functional.max_pool2d(x, 3, 2, 1)


@workload("aside")
def prefill_projection_with_bias() -> Step:
    x, weight, bias = (periodic(*shape, dtype=torch.float16) for shape in [(896, 2560), (3840, 2560), (3840,)])
    return lambda: functional.linear(x, weight, bias)


@workload("aside")
def decode_gate_and_up() -> Step:
    return linear(24, 3584, 9472)


@workload("aside")
def expert_products() -> Step:
    tokens, weights = periodic(8, 96, 1024), periodic(8, 1024, 1408)
    return lambda: torch.bmm(tokens, weights)


@workload("aside")
def causal_grouped_attention() -> Step:
    q, k, v = periodic(1, 16, 1280, 128), periodic(1, 4, 1280, 128), periodic(1, 4, 1280, 128)

    def step() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)

    return step


@workload("aside")
def decode_attention_cudnn() -> Step:
    return attention(SDPBackend.CUDNN_ATTENTION, 12, 2, 1536, 64)


@workload("aside")
def attention_backward() -> Step:
    q, k, v = (periodic(3, 8, 512, 64).requires_grad_() for _ in range(3))
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    gradient = periodic(3, 512, 8, 64).transpose(1, 2)
    return lambda: torch.autograd.grad(y, [q, k, v], gradient, retain_graph=True)


@workload("aside")
def gelu_backward() -> Step:
    x, gradient = periodic(3072, 4096).requires_grad_(), periodic(3072, 4096)
    y = functional.gelu(x, approximate="tanh")
    return lambda: torch.autograd.grad(y, x, gradient, retain_graph=True)


@workload("aside")
def gradient_norm() -> Step:
    gradient = periodic(9 << 20, dtype=torch.float32)
    return lambda: torch.linalg.vector_norm(gradient)


@workload("aside")
def next_token_probabilities() -> Step:
    logits = periodic(16, 128256, dtype=torch.float32)
    return lambda: logits.softmax(-1)


@workload("aside")
def split_heads() -> Step:
    x = periodic(4, 640, 16, 64)
    return lambda: x.transpose(1, 2).contiguous()


@workload("aside")
def convolution_pointwise() -> Step:
    x, weight = images(32, 256, 14, 14), images(1024, 256, 1, 1)
    return lambda: functional.conv2d(x, weight)


@workload("aside")
def convolution_input_gradient() -> Step:
    x, weight = images(24, 256, 14, 14).requires_grad_(), images(256, 256, 3, 3)
    y, gradient = functional.conv2d(x, weight, padding=1), images(24, 256, 14, 14)
    return lambda: torch.autograd.grad(y, x, gradient, retain_graph=True)


@workload("aside")
def group_norm() -> Step:
    x, gain, bias = periodic(4, 320, 48, 48), periodic(320), periodic(320)
    return lambda: functional.group_norm(x, 32, gain, bias)


@workload("aside")
def upsample() -> Step:
    x = periodic(2, 48, 64, 64, dtype=torch.float32)
    return lambda: functional.interpolate(x, scale_factor=2, mode="bilinear")
