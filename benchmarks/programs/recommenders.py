"""Recommenders: large tables, gathers and small dense layers."""

import torch
from registry import Run, built, data, indices, inference, program, training
from torch import nn

SINGLE = torch.float32


def perceptron(*widths: int) -> nn.Module:
    layers = [part for pair in zip(widths, widths[1:], strict=False) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


@program("tuning")
def dlrm_training() -> Run:
    tables = built(lambda: nn.ModuleList(nn.EmbeddingBag(30_000, 64, mode="sum") for _ in range(2)), SINGLE)
    bottom, top = built(lambda: nn.ModuleList([perceptron(13, 256, 64), perceptron(73, 256, 1)]), SINGLE)
    dense, sparse = data(2048, 13, dtype=SINGLE), indices(2, 2048, 8, below=30_000)

    def loss() -> torch.Tensor:
        features = torch.stack([bottom(dense), *(table(ids) for table, ids in zip(tables, sparse, strict=True))], 1)
        logits = top(torch.cat([features[:, 0], (features @ features.mT).flatten(1)], 1))
        return nn.functional.binary_cross_entropy_with_logits(logits, dense[:, :1].abs())

    return training(torch.optim.SGD(nn.ModuleList([tables, bottom, top]).parameters(), lr=0), loss)


@program("tuning")
def retrieval() -> Run:
    history, tower = built(lambda: nn.ModuleList([nn.EmbeddingBag(100_000, 128), perceptron(128, 512, 128)]))
    items, seen = torch.randn(20_000, 128, device="cuda").bfloat16(), indices(64, 50, below=100_000)
    return inference(lambda: (nn.functional.normalize(tower(history(seen))) @ items.T).topk(100))


@program("aside")
def factorization_machine() -> Run:
    parts = built(lambda: nn.ModuleList([nn.Embedding(200_000, 16), perceptron(416, 400, 400, 1)]), SINGLE)
    fields = indices(1024, 26, below=200_000)

    def loss() -> torch.Tensor:
        vectors = parts[0](fields)
        pairs = (vectors.sum(1).square() - vectors.square().sum(1)).sum(1, keepdim=True)
        return (pairs / 2 + parts[1](vectors.flatten(1))).sigmoid().mean()

    return training(torch.optim.Adagrad(parts.parameters(), lr=0), loss)
