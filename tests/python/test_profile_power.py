import json

import pytest
from cupti_profiler.proto.power_metrics_pb2 import PowerMetricsTrace
from cupti_profiler.proto.session_metadata_pb2 import PROBE_KIND_POWER
from profile_files import STEADY, WALL, read_manifest, read_trace, write_frames, write_gpu_profile
from warpglass.profile.power import PowerFile
from warpglass.profile.recording import open_recording
from warpglass.profile.timeline import View, build_chart

MS = 10**6
CONFIG = "power { enabled: true sampling_frequency_hz: 100 } system { enabled: true }"


@pytest.fixture
def profile(warpglass, build_folder, tmp_path):
    fakes = build_folder / "tests/fakes"

    def run(seconds, **variables):
        (tmp_path / "c.pbtxt").write_text(CONFIG)
        options = ["-c", tmp_path / "c.pbtxt", "--no-launches", "-o", tmp_path / "p"]
        return warpglass("profile", *options, "--", "sleep", seconds, env={"LD_LIBRARY_PATH": str(fakes)} | variables)

    return run


def test_power_clock_and_temperature_are_sampled_and_drawn(profile, tmp_path):
    profile(1)
    trace = read_trace(tmp_path / "p/power_metrics.pb", PowerMetricsTrace)
    assert (trace.boards[0].uuid, trace.boards[0].power_limit_mw) == ("00112233445566778899aabbccddeeff", 700_000)
    assert {(s.power_mw, s.sm_clock_mhz, s.temperature_c) for s in trace.samples} == {(300_000, 1755, 45)}
    assert {sample.energy_mj % 30_000 for sample in trace.samples} == {0}
    titles = [panel.title for panel in build_chart(open_recording(tmp_path / "p"), View()).panels]
    assert titles[:3] == ["Board power", "SM clock", "GPU temperature"]


def test_without_permission_one_message_says_so_and_the_rest_goes_on(profile, tmp_path):
    messages = [line for line in profile(0.1, FAKE_NVML_STATUS="4").stderr.splitlines() if "NVML" in line]
    assert len(messages) == 1 and "Insufficient Permissions" in messages[0]
    recording = open_recording(tmp_path / "p")
    assert recording.system and not recording.power


def write_power_profile(folder, launch_ms):
    """100 W for a second, then 400 W for three, in which a kernel starts every 10 ms."""
    frame = PowerMetricsTrace(steady_clock_reference_ns=STEADY, wall_clock_epoch_ns=WALL)
    frame.boards.add(name="Test GPU", uuid="abc", power_limit_mw=700_000)
    for ms in range(0, 4000, 10):
        step = ms // 100 * 100
        millijoules = 100 * step + 300 * max(step - 1000, 0)
        frame.samples.add(timestamp_ns=STEADY + ms * MS, energy_mj=millijoules, sm_clock_mhz=1600, temperature_c=60)
    starts = [WALL + ms * MS for ms in (100, *range(1000, 4000, 10))]
    launches = "".join(f"{start}\t{start + launch_ms * MS}\t0\t7\t0\t1\n" for start in starts)
    write_gpu_profile(folder, [], "#kernel\t0\tabc\t4,1,1\t32,1,1\tgemm\n" + launches)
    write_frames(folder / "power.pb", [frame])
    manifest = read_manifest(folder)
    manifest.probes.add(kind=PROBE_KIND_POWER, output_file="power.pb")
    (folder / "session_metadata.pb").write_bytes(manifest.SerializeToString())


def test_the_mean_power_comes_from_the_steps_of_the_energy_counter(tmp_path):
    write_power_profile(tmp_path, 10)
    (board,) = PowerFile(tmp_path / "power.pb").boards
    assert board.between(STEADY + 130 * MS, STEADY + 970 * MS).watts == pytest.approx(100)


@pytest.fixture
def correlate(warpglass, tmp_path):
    def run(launch_ms=10, name="gemm", status=0, **keys):
        write_power_profile(tmp_path / "p", launch_ms)
        total = {"kernels": 1, "power_w": 420, "cycles": 1500, "kernel_time_ns": 1000, "time_ns": 1000}
        results = {"results": 1, "total": total, "kernels": [{"name": name, "grid": [4, 1, 1]}]} | keys
        (tmp_path / "sim.json").write_text(json.dumps(results))
        return warpglass("correlate", tmp_path / "p", tmp_path / "sim.json", status=status)

    return run


def test_correlate_compares_power_where_the_kernels_repeat(correlate):
    lines = correlate(sustained={"sm_clock_mhz": 1980}).stdout.splitlines()
    assert [line.split()[-3:] for line in lines[2:]] == [
        ["400.0", "420.0", "+5.0%"],
        ["1600.0", "1500.0", "-6.2%"],
        ["60.0", "not", "modelled"],
    ]


def test_correlate_says_when_the_two_sides_are_unlike(correlate):
    text = correlate(launch_ms=2).stdout
    assert "ran for 20% of that time" in text and "add --sustained" in text


def test_correlate_needs_the_simulated_kernels_in_the_profile(correlate):
    assert "no launch with the name and grid" in correlate(name="other", status=2).stderr
