#!/usr/bin/env python3
"""Profiles a ramp of matrix products, then a vector add, in PyTorch. full_system_profiling.cu does the same in CUDA."""

import argparse
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "python"))

import cupti_profiler  # noqa: E402
from cupti_profiler.proto.profiler_config_pb2 import ProfilerSuiteConfig  # noqa: E402
from google.protobuf import text_format  # noqa: E402

ELEMENTS = 64 << 20
# Region, side of the matrices, products.
RAMP = [
    ("warmup 512", 512, 200),
    ("ramp-up 1024", 1024, 150),
    ("medium 2048", 2048, 100),
    ("peak 4096", 4096, 50),
    ("ramp-down 2048", 2048, 100),
    ("cool-down 1024", 1024, 150),
    ("idle 512", 512, 200),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", type=Path, default=HERE.parent / "configs" / "example.pbtxt")
    parser.add_argument("-d", "--device", type=int, help="the GPU to use and to sample (default: the configuration's)")
    options = parser.parse_args()
    try:
        import torch
    except ImportError:
        sys.exit("This example needs PyTorch with CUDA.")
    if not torch.cuda.is_available():
        sys.exit("This example needs a GPU, and CUDA finds none.")

    config = text_format.Parse(options.config.read_text(encoding="utf-8-sig"), ProfilerSuiteConfig())
    if options.device is not None:
        config.gpu.device_index = options.device
    suite = cupti_profiler.ProfilerSuite()
    suite.load_config_from_bytes(config.SerializeToString())
    suite.configure()
    suite.start()
    host = suite.get_event_profiler().get_generic_tracker()
    gpu = suite.get_event_profiler().get_gpu_tracker()
    host.mark_event("suite start")

    torch.cuda.set_device(config.gpu.device_index)
    stream = torch.cuda.Stream()
    gpu.set_stream(stream.cuda_stream)
    with torch.cuda.stream(stream):
        region = host.begin_region("workload setup")
        a, b, c = (torch.full((ELEMENTS,), 0.5, device="cuda") for _ in range(3))

        def multiply(side: int) -> None:
            left, right, product = (buffer[: side * side].view(side, side) for buffer in (a, b, c))
            torch.matmul(left, right, out=product)

        # Libraries load each kernel on its first use, which would leave the GPU idle inside a region.
        for _, side, _ in RAMP[:4]:
            multiply(side)
        torch.add(a, b, out=c)
        stream.synchronize()
        host.end_region(region)

        host.mark_event("workload begin")
        began = time.perf_counter()
        for name, side, products in RAMP:
            region = gpu.begin_region(name)
            for _ in range(products):
                multiply(side)
            gpu.end_region(region)
        region = gpu.begin_region("vecAdd (mem-bound)")
        for _ in range(200):
            torch.add(a, b, out=c)
        gpu.end_region(region)
    stream.synchronize()
    print(f"The workload took {1000 * (time.perf_counter() - began):.2f} ms.")
    suite.stop()


if __name__ == "__main__":
    main()
