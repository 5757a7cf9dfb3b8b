"""Replays a graph of a few small kernels and then many large products, which would take hours to capture."""

import torch

small = torch.ones(1024, device="cuda")
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
product = matrix @ matrix

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(3):
        small.add_(1)
    for _ in range(200):
        torch.mm(matrix, matrix, out=product)

torch.cuda.cudart().cudaProfilerStart()
graph.replay()
torch.cuda.synchronize()
print("finished")
