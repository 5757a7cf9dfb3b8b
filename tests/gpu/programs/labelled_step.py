"""In the profiler's range: a training step, then a replay of a copy and the forward pass. It sets no names itself."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(128, 256, bias=False), torch.nn.GELU()).to("cuda", torch.bfloat16)
on_host = torch.randn(32, 128).bfloat16().pin_memory()
batch = on_host.cuda()
model(batch).sum().backward()

graph = torch.cuda.CUDAGraph()
with torch.no_grad(), torch.cuda.graph(graph):
    batch.copy_(on_host, non_blocking=True)
    output = model(batch)

torch.cuda.cudart().cudaProfilerStart()
model(batch).sum().backward()
graph.replay()
torch.cuda.synchronize()
torch.cuda.cudart().cudaProfilerStop()
print(output.cpu().double().sum().item())
