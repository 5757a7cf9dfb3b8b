"""Dense and sparse linear algebra, which PyTorch hands to cuSOLVER, cuBLAS and cuSPARSE."""

import torch
from registry import Run, data, indices, program
from torch import linalg


def matrices(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def positive_definite(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    root = matrices(*shape, dtype=dtype)
    return root @ root.mT + shape[-1] * torch.eye(shape[-1], dtype=dtype, device="cuda")


def sparse_matrix(size: int, row_entries: int, band: int) -> torch.Tensor:
    rows = torch.arange(size, device="cuda").repeat_interleave(row_entries)
    columns = (rows + indices(len(rows), below=band)) % size
    entries = torch.sparse_coo_tensor(torch.stack([rows, columns]), data(len(rows), dtype=torch.float32), (size, size))
    return entries.coalesce().to_sparse_csr()


@program("tuning")
def lu_solver() -> Run:
    system, sides = matrices(192, 192), matrices(192, 8)
    return lambda: linalg.lu_solve(*linalg.lu_factor_ex(system)[:2], sides)


@program("tuning")
def least_squares() -> Run:
    design, observed = matrices(512, 48), matrices(512, 4)

    def run() -> torch.Tensor:
        q, r = linalg.qr(design)
        return linalg.solve_triangular(r, q.T @ observed, upper=True)

    return run


@program("tuning")
def batched_cholesky() -> Run:
    systems, sides = positive_definite(256, 48, 48, dtype=torch.float64), matrices(256, 48, 4, dtype=torch.float64)
    return lambda: linalg.solve_triangular(linalg.cholesky_ex(systems)[0], sides, upper=False)


@program("aside")
def gaussian_process() -> Run:
    points, targets = matrices(320, 8, dtype=torch.float64), matrices(320, 1, dtype=torch.float64)
    noise = torch.eye(320, dtype=torch.float64, device="cuda")

    def run() -> torch.Tensor:
        factor = linalg.cholesky_ex((-torch.cdist(points, points).square() / 2).exp() + noise)[0]
        return linalg.solve_triangular(factor, targets, upper=False).square().sum() + factor.diagonal().log().sum()

    return run


@program("tuning")
def conjugate_gradients() -> Run:
    system, sides = sparse_matrix(100_000, 9, 2000), data(100_000, dtype=torch.float32)

    def run() -> torch.Tensor:
        solution, residual, direction = torch.zeros_like(sides), sides, sides
        for _ in range(2):
            product, before = system @ direction, residual.dot(residual)
            step = before / direction.dot(product)
            solution, residual = solution + step * direction, residual - step * product
            direction = residual + residual.dot(residual) / before * direction
        return solution

    return run


@program("tuning")
def graph_convolution() -> Run:
    edges, features = sparse_matrix(20_000, 12, 20_000), data(20_000, 64, dtype=torch.float32)
    first, second = matrices(64, 64), matrices(64, 16)
    sources, targets = indices(2, 60_000, below=20_000)

    def run() -> torch.Tensor:
        scores = edges @ ((edges @ (features @ first)).relu() @ second)
        return scores.index_add(0, targets, scores[sources]).log_softmax(1)

    return run


@program("aside")
def page_rank() -> Run:
    links, start = sparse_matrix(60_000, 16, 60_000), data(60_000, 4, dtype=torch.float32).abs()

    def run() -> torch.Tensor:
        ranks = start
        for _ in range(2):
            ranks = 0.85 * (links @ ranks) + 0.15 * start
            ranks = ranks / ranks.abs().sum(0)
        return (links @ ranks[:, 0].contiguous()).argsort()

    return run
