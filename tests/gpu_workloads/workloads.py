"""Small PyTorch programs that together use many kinds of kernel: python workloads.py NAME."""

import sys

import torch
from torch import nn
from torch.nn import functional

WIDTH, HEADS, TOKENS, VOCABULARY = 128, 2, 64, 1000


def split_heads(x):
    return x.unflatten(-1, (-1, WIDTH // HEADS)).transpose(1, 2)


class GptBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.out = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Dropout(0.1))
        wide = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU("tanh"), nn.Linear(4 * WIDTH, WIDTH))
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), wide, nn.Dropout(0.1))

    def forward(self, x):
        q, k, v = map(split_heads, self.qkv(x).chunk(3, -1))
        mixed = functional.scaled_dot_product_attention(q, k, v, dropout_p=0.1, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class LlamaBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH, bias=False))
        self.up = nn.Sequential(nn.RMSNorm(WIDTH), nn.Linear(WIDTH, 6 * WIDTH, bias=False))
        self.out, self.down = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(3 * WIDTH, WIDTH, bias=False)
        self.cache = None

    def forward(self, x):
        first, half = 0 if self.cache is None else self.cache[0].shape[2], WIDTH // HEADS // 2
        speeds = 1e4 ** -(torch.arange(half, device=x.device) / half)
        angles = torch.outer(torch.arange(first, first + x.shape[1], device=x.device), speeds).repeat(1, 2)
        q, k, v = map(split_heads, self.qkv(x).split([WIDTH, WIDTH // 2, WIDTH // 2], -1))
        q, k = (t * angles.cos() + torch.cat([-t[..., half:], t[..., :half]], -1) * angles.sin() for t in (q, k))
        fresh = [k.to(x.dtype), v]
        self.cache = [torch.cat(pair, 2) for pair in zip(self.cache, fresh, strict=True)] if first else fresh
        mixed = functional.scaled_dot_product_attention(
            q.to(x.dtype), *self.cache, is_causal=not first, enable_gqa=True
        )
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        gate, up = self.up(x).chunk(2, -1)
        return x + self.down(functional.silu(gate) * up)


def language_model(block):
    layers = [nn.Embedding(VOCABULARY, WIDTH), block, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY)]
    return nn.Sequential(*layers).bfloat16().cuda()


def train_step(model, inputs, labels, **optimizer_options):
    optimizer = torch.optim.AdamW(model.parameters(), **optimizer_options)
    loss = functional.cross_entropy(model(inputs).flatten(0, -2).float(), labels.flatten())
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return loss.item()


def gpt_training():
    tokens = torch.randint(VOCABULARY, (2, TOKENS)).cuda()
    return train_step(language_model(GptBlock()), tokens, tokens.roll(1, 1))


def resnet_training():
    from torchvision.models import resnet18

    model = resnet18(num_classes=16)
    model.fc = nn.Sequential(nn.Dropout(0.2), model.fc)
    images = torch.randn(2, 3, 64, 64).bfloat16().cuda()
    return train_step(model.bfloat16().cuda(), images, torch.tensor([3, 5]).cuda(), fused=True)


@torch.no_grad()
def llama_sampling():
    model, tokens = language_model(LlamaBlock()), torch.randint(VOCABULARY, (2, 16)).cuda()
    for _ in range(2):
        logits = model(tokens)[:, -1].float() / 0.8
        logits = logits.masked_fill(logits < logits.topk(50).values[:, -1:], -torch.inf)
        chances, order = logits.softmax(-1).sort(descending=True)
        chances[chances.cumsum(-1) - chances > 0.9] = 0
        tokens = order.gather(-1, torch.multinomial(chances, 1))
    return tokens.tolist()


def compiled_block():
    block = torch.compile(GptBlock().bfloat16().cuda(), options={"triton.autotune_pointwise": False})
    x = torch.randn(2, TOKENS, WIDTH).bfloat16().cuda()
    block(x).float().square().mean().backward()  # compiling makes thousands of launches of its own
    with torch.cuda.profiler.profile():
        loss = block(x).float().square().mean()
        loss.backward()
        return loss.item()


def assorted_arithmetic():
    x, n = torch.randn(64, 128).cuda(), torch.randint(1, 99, (64, 128)).cuda()
    results = [x.half().sin(), x.double().erfinv(), x.lgamma(), x.round().remainder(3), x.cfloat().exp().abs()]
    results += [n // 7, n.int() % n.int().flip(0), n.byte() << 2, n.gcd(n + 6), n.short().amax(0), (x > 0).any(1)]
    results += [x.to(torch.float8_e4m3fn).float(), x.bfloat16().var(1), x.half().argmax(1), x.logcumsumexp(1)]
    results += [n.unique(), (x > 1).nonzero(), x.median(), n.flatten().bincount(), torch.randperm(500, device="cuda")]
    results += [x.half().scatter_add(1, n, x.half()), x.scatter_reduce(1, n, x, "amax"), torch.poisson(x.abs())]
    results += [torch.randn_like(x), torch.rand_like(x.double()), torch.fft.rfft(x), x.half().tril()]
    return len([result.cpu() for result in results])


def assorted_layers():
    x, image = torch.randn(64, 128).cuda(), torch.randn(2, 16, 16, 16).cuda()
    bytes_, eight, one = (x * 9).char(), x.to(torch.float8_e4m3fn), torch.ones(()).cuda()
    results = [x @ x.T, x.double() @ x.double().T, x.half() @ x.half().T, x.cfloat() @ x.cfloat().T]
    results += [torch._int_mm(bytes_, bytes_.T), torch._scaled_mm(eight, eight.T, one, one, out_dtype=torch.bfloat16)]
    results += [torch.linalg.cholesky(results[0]), torch.linalg.inv(results[0]), nn.LSTM(128, 32).cuda()(x[:3])[0]]
    for layer in (nn.Conv2d(16, 16, 3), nn.Conv2d(16, 16, 3, groups=16), nn.ConvTranspose2d(16, 8, 2, 2)):
        results += [layer.cuda()(image), layer.half()(image.half().to(memory_format=torch.channels_last))]
    results += [functional.interpolate(image, scale_factor=2, mode="bicubic"), functional.group_norm(image, 4)]
    results += [functional.scaled_dot_product_attention(image, image, image)]
    for backend in (nn.attention.SDPBackend.FLASH_ATTENTION, nn.attention.SDPBackend.EFFICIENT_ATTENTION):
        with nn.attention.sdpa_kernel(backend):
            q = x.half().view(1, 2, 64, 64).requires_grad_()
            functional.scaled_dot_product_attention(q, q, q, dropout_p=0.1).sum().backward()
    return len([result.cpu() for result in results])


WORKLOADS = [gpt_training, resnet_training, llama_sampling, compiled_block, assorted_arithmetic, assorted_layers]

if __name__ == "__main__":
    torch.manual_seed(0)
    print({workload.__name__: workload for workload in WORKLOADS}[sys.argv[1]]())
