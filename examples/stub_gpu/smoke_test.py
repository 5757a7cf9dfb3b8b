"""Profiles an empty block, and checks that the exported trace holds the stub's three events."""

import json
import sys

import torch_stub_gpu  # noqa: F401
from torch.profiler import ProfilerActivity, profile

TRACE = "stub_gpu_trace.json"
EXPECTED = {"stubGpuLaunchKernel", "stub_gpu_hello_kernel", "stubGpuMemcpyHtoD"}


def main() -> None:
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.PrivateUse1]) as profiler:
        pass
    profiler.export_chrome_trace(TRACE)
    print(f"trace exported: {TRACE}")

    with open(TRACE, encoding="utf-8") as file:
        events = json.load(file).get("traceEvents")
    if not isinstance(events, list):
        sys.exit("trace validation failed: traceEvents is not an array")
    names = {event.get("name") for event in events}
    print(f"found: {sorted(EXPECTED & names)}")
    print(f"missing: {sorted(EXPECTED - names)}")
    if EXPECTED - names:
        sys.exit("trace validation failed")
    print("trace validation passed")


if __name__ == "__main__":
    main()
