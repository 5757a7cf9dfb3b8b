"""A made-up device to start your own from. Importing this puts three events into every profile, even an empty one."""

import sys

import torch
from warpglass import kineto
from warpglass.kineto import Event, Kind

DEVICE, HOST_CALLS, STREAM = 0, 0, 7


class StubGpu(kineto.Device):
    device_names = {DEVICE: "stub_gpu"}
    stream_names = {(DEVICE, HOST_CALLS): "runtime", (DEVICE, STREAM): f"stream {STREAM}"}

    def start(self, traces_cuda: bool) -> None:
        print("[stub_gpu] profiler start", file=sys.stderr)

    def stop(self) -> None:
        print("[stub_gpu] profiler stop", file=sys.stderr)

    def events(self, start_ns: int) -> list[Event]:
        print("[stub_gpu] processTrace", file=sys.stderr)
        flow = kineto.new_flow()
        return [
            Event(Kind.LAUNCH, "stubGpuLaunchKernel", start_ns + 100_000, 80_000, DEVICE, HOST_CALLS, flow),
            Event(Kind.KERNEL, "stub_gpu_hello_kernel", start_ns + 200_000, 600_000, DEVICE, STREAM, flow),
            Event(Kind.COPY, "stubGpuMemcpyHtoD", start_ns + 850_000, 150_000, DEVICE, STREAM),
        ]


# This makes stub_gpu the accelerator of the whole process: leave it out of a program that also uses CUDA.
torch.utils.rename_privateuse1_backend("stub_gpu")
kineto.register(StubGpu())
