"""Samples GPU counters, CPU, memory and disk beside this program, and records named regions."""

from cupti_profiler._config import (
    DiskProfilerConfig,
    EventProfilerConfig,
    GpuProfilerConfig,
    SystemProfilerConfig,
    TrackedProcess,
)
from cupti_profiler._native import (
    CudaStream,
    DiskProfiler,
    Domain,
    EventProfiler,
    EventTracker,
    GpuProfiler,
    ProfilerSuite,
    SystemProfiler,
    configure_suite,
    create_cuda_stream,
    destroy_cuda_stream,
)

__all__ = [
    "CudaStream",
    "DiskProfiler",
    "DiskProfilerConfig",
    "Domain",
    "EventProfiler",
    "EventProfilerConfig",
    "EventTracker",
    "GpuProfiler",
    "GpuProfilerConfig",
    "ProfilerSuite",
    "SystemProfiler",
    "SystemProfilerConfig",
    "TrackedProcess",
    "configure_suite",
    "create_cuda_stream",
    "destroy_cuda_stream",
]
