import math
import mmap
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import cupti_profiler
import events_pb2
import pytest
from cupti_profiler.proto import profiler_config_pb2, tracked_process_pb2
from cupti_profiler.proto.power_metrics_pb2 import PowerMetricsTrace
from disk_metrics_pb2 import DiskMetricsTrace
from google.protobuf import descriptor_pb2, text_format
from gpu_metrics_pb2 import GpuMetricsTrace
from profile_files import integral, read_frames, read_manifest, read_trace
from session_metadata_pb2 import PROBE_KIND_EVENTS, SessionMetadata
from system_metrics_pb2 import SystemMetricsTrace

ROOT = Path(__file__).resolve().parents[2]
MIB = 2**20


def started(folder, **probes):
    suite = cupti_profiler.ProfilerSuite()
    sections = {name: {"enabled": True, "output_file": f"{name}.pb"} | keys for name, keys in probes.items()}
    cupti_profiler.configure_suite(suite, {"output_dir": folder} | sections)
    suite.start()
    return suite


def run_script(script, folder):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-c", "import cupti_profiler, os, sys, time\n" + script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


def test_cpu_time_is_the_programs_own_without_the_samplers(tmp_path):
    # At this rate the sampler's thread would add far more than the tolerance.
    suite = started(tmp_path, system={"processes": [{"pid": 0, "alias": "self"}], "sampling_frequency_hz": 5000})
    before = time.thread_time()
    while time.thread_time() < before + 0.4:
        sum(range(10_000))
    spent = time.thread_time() - before
    time.sleep(0.05)
    suite.stop()
    trace = read_trace(tmp_path / "system.pb", SystemMetricsTrace)
    start = trace.steady_clock_reference_ns
    user, system = (integral(trace.cpu_process_samples, part, start) / 100 for part in ("user_pct", "system_pct"))
    assert user + system == pytest.approx(spent, rel=0.1)
    assert (trace.tracked_processes[0].pid, trace.tracked_processes[0].alias) == (os.getpid(), "self")
    assert max(sample.total_utilization_pct for sample in trace.cpu_system_samples) > 0


def test_process_iowait_is_missing_just_where_delay_accounting_is_off(tmp_path):
    setting = Path("/proc/sys/kernel/task_delayacct")
    if not setting.exists():
        pytest.skip("this kernel does not say whether it accounts for delays")
    started(tmp_path, system={"processes": [{}]}).stop()
    samples = read_trace(tmp_path / "system.pb", SystemMetricsTrace).cpu_process_samples
    assert {math.isnan(sample.iowait_pct) for sample in samples} == {setting.read_text() == "0\n"}


def test_resident_memory_follows_an_allocation(tmp_path):
    suite = started(tmp_path, system={"processes": [{}]})
    with mmap.mmap(-1, 128 * MIB) as block:
        for offset in range(0, len(block), mmap.PAGESIZE):
            block[offset] = 1
        suite.stop()
        full = read_trace(tmp_path / "system.pb", SystemMetricsTrace)
    suite.start()
    suite.stop()
    empty = read_trace(tmp_path / "system.pb", SystemMetricsTrace)
    growth = full.memory_process_samples[-1].rss_bytes - empty.memory_process_samples[-1].rss_bytes
    assert growth == pytest.approx(128 * MIB, rel=0.1)
    machine = full.memory_system_samples[-1]
    assert machine.total_bytes == pytest.approx(os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE, rel=0.1)


def test_disk_traffic_of_a_known_size(tmp_path, storage):
    device = Path(f"/sys/dev/block/{os.major(storage.stat().st_dev)}:{os.minor(storage.stat().st_dev)}").resolve()
    suite = started(
        tmp_path, disk={"processes": [{}], "devices": [device.name, "absent"], "sampling_frequency_hz": 200}
    )
    with (storage / "load").open("w+b", buffering=0) as file:
        file.write(os.urandom(MIB) * 32)
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        assert len(os.pread(file.fileno(), 64 * MIB, 0)) == 32 * MIB
    suite.stop()
    trace = read_trace(tmp_path / "disk.pb", DiskMetricsTrace)
    start = trace.steady_clock_reference_ns
    for rate in ("read_bytes_per_sec", "write_bytes_per_sec"):
        assert integral(trace.process_samples, rate, start) == pytest.approx(32 * MIB, rel=0.1)
        # Other programs share the device.
        assert not device.exists() or integral(trace.device_samples, rate, start) > 0.9 * 32 * MIB
    assert "absent" not in {sample.device_name for sample in trace.device_samples}


def test_regions_and_events_on_the_monotonic_clock(tmp_path):
    suite = started(tmp_path, events={})
    tracker = suite.get_event_profiler().get_generic_tracker()
    assert tracker.domain is cupti_profiler.EventTracker.Domain.GENERIC
    before = time.monotonic_ns()
    assert [tracker.begin_region(name=name) for name in ("outer", "inner ü", "never ended")] == [0, 1, 2]
    tracker.end_region(region_id=0)
    thread = threading.Thread(target=tracker.end_region, args=[1])
    thread.start()
    thread.join()
    tracker.end_region(77)
    tracker.mark_event("now")
    after = time.monotonic_ns()
    suite.stop()
    (buffer,) = read_trace(tmp_path / "events.pb", events_pb2.EventTrace).buffers
    outer, inner = buffer.regions
    assert (buffer.domain, outer.name, inner.name) == (events_pb2.TIME_DOMAIN_GENERIC, "outer", "inner ü")
    times = [outer.start_timestamp_ns, inner.start_timestamp_ns, outer.end_timestamp_ns, inner.end_timestamp_ns]
    times = [before, *times, buffer.events[0].timestamp_ns, after]
    assert times == sorted(times)
    assert [probe.kind for probe in read_manifest(tmp_path).probes] == [PROBE_KIND_EVENTS]


def test_each_frame_repeats_the_header_and_describes_the_one_before(tmp_path):
    suite = started(tmp_path, system={"flush_interval_ms": 10})
    while not (size := (tmp_path / "system.pb").stat().st_size):
        time.sleep(0.001)
    suite.stop()
    first, second, *_ = read_frames(tmp_path / "system.pb", SystemMetricsTrace)
    assert first.hostname == second.hostname == os.uname().nodename
    assert (len(first.flush_stats), len(second.flush_stats), second.flush_stats[0].interval_ns) == (0, 1, 0)
    assert first.ByteSize() < second.flush_stats[0].bytes_written <= size


def test_a_probe_works_alone_and_outlives_its_suite(tmp_path):
    probe = cupti_profiler.ProfilerSuite().get_system_profiler()
    config = cupti_profiler.SystemProfilerConfig()
    config.output_file = str(tmp_path / 'a "b".pb')
    config.processes = [cupti_profiler._native.TrackedProcess(os.getppid(), alias="parent")]
    probe.configure(config)
    probe.start()
    probe.signal_stop()
    probe.stop()
    assert read_trace(tmp_path / 'a "b".pb', SystemMetricsTrace).memory_process_samples[0].pid == os.getppid()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"system": {"enabled": True, "procesess": []}}, "unknown key 'procesess'.*sampling_frequency_hz.*'processes'"),
        ({"system": {"enabled": True, "sampling_frequency_hz": 10**9}}, "at most"),
        ({"gpu": {"max_samples": -1}}, "Expected integer"),
        ({"events": {"enabled": True, "output_file": "session_metadata.pb"}}, "two parts"),
    ],
)
def test_a_bad_configuration_raises(config, message):
    with pytest.raises(ValueError, match=message):
        cupti_profiler.configure_suite(cupti_profiler.ProfilerSuite(), config)


def test_a_second_configuration_replaces_the_first(tmp_path):
    suite = started(tmp_path, system={"processes": [{}]}, disk={})
    with pytest.raises(RuntimeError, match="stop it first"):
        suite.configure()
    suite.stop()
    config = profiler_config_pb2.ProfilerSuiteConfig(output_dir=str(tmp_path / "a" / "b"), events={"enabled": True})
    suite.load_config_from_bytes(serialized_proto=config.SerializeToString())
    suite.configure()
    suite.start()
    suite.stop()
    assert sorted(os.listdir(tmp_path / "a" / "b")) == ["events.pb", "session_metadata.pb"]


def test_without_a_gpu_the_example_configuration_runs_the_rest_and_flushes_at_exit(tmp_path):
    script = f"""
suite = cupti_profiler.ProfilerSuite()
suite.load_config(pbtxt_path={str(ROOT / "examples/configs/example.pbtxt")!r})
suite.configure()
suite.start()
if os.fork() == 0:
    sys.exit()
os.wait()
suite.get_event_profiler().get_generic_tracker().mark_event("after the fork")
"""
    done = run_script(script, tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("warpglass: ") == done.stderr.count("without GPU counters") == 1
    folder = tmp_path / "profiling_output"
    assert len(read_manifest(folder).probes) == 3
    assert read_trace(folder / "events.pb", events_pb2.EventTrace).buffers[0].events[0].name == "after the fork"


def test_a_full_disk_does_not_end_the_program(tmp_path):
    script = """
import resource, signal
suite = cupti_profiler.ProfilerSuite()
cupti_profiler.configure_suite(suite, {"events": {"enabled": True}})
suite.start()
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
suite.get_event_profiler().get_generic_tracker().mark_event("x" * 5000)
suite.stop()
"""
    done = run_script(script, tmp_path)
    assert done.returncode == 0
    assert "samples are being lost" in done.stderr
    assert all(not frame.buffers for frame in read_frames(tmp_path / "events.pb", events_pb2.EventTrace))


@pytest.mark.skipif(not shutil.which("protoc"), reason="needs protoc")
def test_the_generated_modules_match_the_schemas(tmp_path):
    schemas = sorted((ROOT / "python/cupti_profiler/proto").glob("*.proto"))
    subprocess.run(["protoc", f"-I{ROOT / 'python'}", f"-o{tmp_path / 'set'}", *schemas], check=True)
    fresh = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    roots = [DiskMetricsTrace, events_pb2.EventTrace, GpuMetricsTrace, SessionMetadata, SystemMetricsTrace]
    roots += [profiler_config_pb2.ProfilerSuiteConfig, tracked_process_pb2.TrackedProcess, PowerMetricsTrace]
    committed = [descriptor_pb2.FileDescriptorProto.FromString(root.DESCRIPTOR.file.serialized_pb) for root in roots]

    def lines(files):
        texts = (text_format.MessageToString(file) for file in sorted(files, key=lambda file: file.name))
        return [line for text in texts for line in text.splitlines() if "json_name" not in line]

    assert lines(committed) == lines(fresh), "build the target python_messages"
