#!/usr/bin/env python3
"""Writes a synthetic profile at the example's rates (an hour is 5.3 GB), and times `warpglass plot` on it."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

import numpy as np  # noqa: E402
from cupti_profiler.proto import session_metadata_pb2  # noqa: E402
from cupti_profiler.proto.disk_metrics_pb2 import DiskMetricsTrace  # noqa: E402
from cupti_profiler.proto.gpu_metrics_pb2 import GpuMetricsTrace  # noqa: E402
from cupti_profiler.proto.profiler_config_pb2 import ProfilerSuiteConfig  # noqa: E402
from cupti_profiler.proto.system_metrics_pb2 import SystemMetricsTrace  # noqa: E402
from google.protobuf import proto, text_format  # noqa: E402

SECOND = 10**9
START = 1_800_000_000 * SECOND


def varints(numbers: np.ndarray) -> np.ndarray:
    """Nine bytes each, as wall times take."""
    digits = (numbers[:, None] >> np.arange(0, 63, 7)).astype(np.uint8) | 0x80
    digits[:, -1] &= 0x7F
    return digits


def write_gpu(path: Path, seconds: int) -> None:
    config = text_format.Parse((ROOT / "examples/configs/example.pbtxt").read_text(), ProfilerSuiteConfig()).gpu
    rate = config.sampling_frequency_hz
    frame = GpuMetricsTrace(metric_names=config.metrics, sampling_frequency_hz=rate, peak_dram_bw_gbps=3352)
    for values in np.random.default_rng(0).uniform(50, 100, (rate, len(config.metrics))):
        frame.samples.add(start_timestamp_ns=START, end_timestamp_ns=START + 1, values=values)
    with path.open("wb") as file:
        proto.serialize_length_prefixed(frame, file)
    # Building 36 million messages would take minutes, so one frame's timestamps are overwritten in place.
    data = bytearray(path.read_bytes())
    first = data.index(varints(np.array([START])).tobytes())
    stride = data.index(varints(np.array([START])).tobytes(), first + 1) - first
    with path.open("wb") as file:
        for second in range(seconds):
            edges = varints(START + second * SECOND + np.arange(rate + 1) * (SECOND // rate))
            np.ndarray((rate, 9), np.uint8, data, first, (stride, 1))[:] = edges[:-1]
            np.ndarray((rate, 9), np.uint8, data, first + 10, (stride, 1))[:] = edges[1:]
            file.write(data)


def write_host(system_path: Path, disk_path: Path, seconds: int) -> None:
    with system_path.open("wb") as system_file, disk_path.open("wb") as disk_file:
        for second in range(seconds):
            system, disk = SystemMetricsTrace(), DiskMetricsTrace()
            for time in range(START + second * SECOND, START + (second + 1) * SECOND, SECOND // 100):
                system.cpu_system_samples.add(timestamp_ns=time, total_utilization_pct=50, user_pct=40, system_pct=10)
                system.cpu_process_samples.add(timestamp_ns=time, pid=1, user_pct=90, system_pct=10)
                system.memory_system_samples.add(timestamp_ns=time, total_bytes=2**36, used_bytes=2**34)
                system.memory_process_samples.add(timestamp_ns=time, pid=1, rss_bytes=2**33)
                disk.device_samples.add(timestamp_ns=time, device_name="nvme0n1", read_bytes_per_sec=1e8)
                disk.process_samples.add(timestamp_ns=time, pid=1, read_bytes_per_sec=1e8)
            proto.serialize_length_prefixed(system, system_file)
            proto.serialize_length_prefixed(disk, disk_file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=3600)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_gpu(folder / "gpu", seconds)
        write_host(folder / "system", folder / "disk", seconds)
        probes = [{"kind": f"PROBE_KIND_{kind.upper()}", "output_file": kind} for kind in ("gpu", "system", "disk")]
        (folder / "session_metadata.pb").write_bytes(
            session_metadata_pb2.SessionMetadata(probes=probes).SerializeToString()
        )
        for output in ("p.png", "p.html", "p.json"):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, ROOT / "scripts/visualize_all.py", folder, "-o", folder / output]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{output}: {spent:.1f} s of CPU, {(folder / output).stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
