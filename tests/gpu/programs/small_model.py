"""Trains a small model for one step, then replays its forward pass from a graph. It knows nothing of torch_hook."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(128, 256), torch.nn.GELU(), torch.nn.Linear(256, 64))
model = model.to("cuda", torch.bfloat16)
batch = torch.randn(32, 128).to("cuda", torch.bfloat16)
model(batch).sum().backward()

graph = torch.cuda.CUDAGraph()
with torch.no_grad(), torch.cuda.graph(graph):
    output = model(batch)
for _ in range(2):
    batch += 1
    graph.replay()
    print(output.cpu().double().sum().item())
print(model[0].weight.grad.cpu().double().sum().item())
