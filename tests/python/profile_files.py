"""Reads and writes the profiler's files with protobuf alone, as users' own scripts do."""

import io

from google.protobuf import proto
from gpu_metrics_pb2 import GpuMetricsTrace
from session_metadata_pb2 import PROBE_KIND_GPU, SessionMetadata

WALL = 1_800_000_000 * 10**9
STEADY = 5_000 * 10**9


def read_frames(path, kind):
    stream = io.BytesIO(path.read_bytes())
    return list(iter(lambda: proto.parse_length_prefixed(kind, stream), None))


def read_trace(path, kind):
    trace = kind()
    for frame in read_frames(path, kind):
        trace.MergeFrom(frame)
    return trace


def write_frames(path, frames):
    stream = io.BytesIO()
    for frame in frames:
        proto.serialize_length_prefixed(frame, stream)
    path.write_bytes(stream.getvalue())


def read_manifest(folder):
    return SessionMetadata.FromString((folder / "session_metadata.pb").read_bytes())


def integral(samples, field, start_ns):
    """Of a rate, over seconds."""
    times = [start_ns, *(sample.timestamp_ns for sample in samples)]
    return sum(getattr(s, field) * (s.timestamp_ns - before) / 1e9 for s, before in zip(samples, times, strict=False))


def gpu_frame(metrics, rows, interval_ns, uuid="abc", **fields):
    """`rows` maps each sample's number to its values."""
    frame = GpuMetricsTrace(
        device_name="Test GPU",
        device_uuid=uuid,
        sm_count=10,
        metric_names=metrics,
        sampling_frequency_hz=10**9 // interval_ns,
        steady_clock_reference_ns=STEADY,
        cupti_reference_ns=WALL,
        **fields,
    )
    for number, values in rows.items():
        start = WALL + number * interval_ns
        frame.samples.add(start_timestamp_ns=start, end_timestamp_ns=start + interval_ns, values=values)
    return frame


def write_gpu_profile(folder, frames_by_device, launches=""):
    (folder / "launches").mkdir(parents=True)
    (folder / "launches" / "1-0.launches").write_text("#launches\t1\n" + launches)
    manifest = SessionMetadata(hostname="host", launches_folder="launches")
    for device, frames in enumerate(frames_by_device):
        manifest.probes.add(kind=PROBE_KIND_GPU, output_file=f"somewhere/else/gpu{device}.pb")
        write_frames(folder / f"gpu{device}.pb", frames)
    (folder / "session_metadata.pb").write_bytes(manifest.SerializeToString())
    return folder
