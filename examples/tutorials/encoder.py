"""One inference step of a small transformer, for docs/tutorial-model.md."""

import torch
from torch import nn

layer = nn.TransformerEncoderLayer(d_model=1024, nhead=16, dim_feedforward=4096, batch_first=True, activation="gelu")
model = nn.TransformerEncoder(layer, num_layers=6).to("cuda", torch.bfloat16).eval()
tokens = torch.randn(1, 512, 1024, device="cuda", dtype=torch.bfloat16)

with torch.no_grad():
    for _ in range(3):  # the libraries choose their kernels in the first steps
        model(tokens)
    torch.cuda.synchronize()
    torch.cuda.profiler.start()
    model(tokens)
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()
