"""Records the doubling of five numbers as a CUDA graph, and replays it twice.

warpglass graph -o graphs -- python examples/graphs/five_elements.py
LD_AUDIT=$PWD/build/release/libwarpglass-graph-audit.so python examples/graphs/five_elements.py --keep-graph
"""

import sys

import torch


def main() -> None:
    # PyTorch 2.11's debug_dump writes a file only for a graph that was kept.
    graph = torch.cuda.CUDAGraph(keep_graph=True) if "--keep-graph" in sys.argv else torch.cuda.CUDAGraph()
    graph.enable_debug_mode()
    numbers = torch.empty(5, device="cuda")

    side_stream = torch.cuda.Stream()
    side_stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side_stream):
        for _ in range(3):
            doubled = numbers * 2
    torch.cuda.current_stream().wait_stream(side_stream)

    with torch.cuda.graph(graph):
        doubled = numbers * 2
    graph.debug_dump("cuda_graph_hooked.dot")

    for value in (3, 4):
        numbers.fill_(value)
        graph.replay()
        print(doubled.tolist())


if __name__ == "__main__":
    main()
