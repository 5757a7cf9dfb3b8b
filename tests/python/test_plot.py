import json

import events_pb2
import numpy as np
import pytest
from profile_files import STEADY, WALL, gpu_frame, read_manifest, write_frames, write_gpu_profile
from session_metadata_pb2 import PROBE_KIND_DISK, PROBE_KIND_EVENTS
from warpglass.commands import correlate, plot
from warpglass.errors import InputError
from warpglass.profile.chart import Curve, make_strip
from warpglass.profile.gpu_file import GpuFile
from warpglass.profile.recording import open_recording
from warpglass.profile.timeline import View, build_chart

METRICS = ["sm__cycles_elapsed.avg", "sm__cycles_active.avg", "dram__sectors_read.sum"]
MS = 10**6


def chart_of(folder, **view):
    return build_chart(open_recording(folder), View(**view))


def curve_of(chart, title):
    return next(panel.curves[0] for panel in chart.panels if panel.title == title)


def launch(start_ns, end_ns, kernel=0, graph=0, call=1):
    return f"{WALL + start_ns}\t{WALL + end_ns}\t{kernel}\t7\t{graph}\t{call}\n"


def add_probe(folder, kind, name):
    manifest = read_manifest(folder)
    manifest.probes.add(kind=kind, output_file=name)
    (folder / "session_metadata.pb").write_bytes(manifest.SerializeToString())


def add_gpu_region(folder, name, start_ns, end_ns):
    """Its file has other anchors than the GPU's."""
    region = {"name": name, "start_timestamp_ns": 777 + start_ns, "end_timestamp_ns": 777 + end_ns}
    trace = events_pb2.EventTrace(
        metadata={"steady_clock_reference_ns": STEADY, "cupti_reference_ns": 777},
        buffers=[{"domain": events_pb2.TIME_DOMAIN_GPU, "regions": [region]}],
    )
    write_frames(folder / "events.pb", [trace])
    add_probe(folder, PROBE_KIND_EVENTS, "events.pb")


@pytest.mark.parametrize("origin", [1, 2**21 - 500, 2**56 - 500, WALL])
@pytest.mark.parametrize("metrics", [1, 15])
def test_the_fast_reader_agrees_with_protobuf(tmp_path, origin, metrics):
    frame = gpu_frame([f"m{index}" for index in range(metrics)], {}, 10)
    for number, values in enumerate(np.random.default_rng(1).random((100, metrics))):
        frame.samples.add(
            start_timestamp_ns=origin + 10 * number, end_timestamp_ns=origin + 10 * number + 10, values=values
        )
    write_frames(tmp_path / "gpu.pb", [frame])
    samples = GpuFile(tmp_path / "gpu.pb").samples()
    assert samples.start.tolist() == [sample.start_timestamp_ns for sample in frame.samples[1:]]
    assert samples.end.tolist() == [sample.end_timestamp_ns for sample in frame.samples[1:]]
    assert samples.values[f"m{metrics - 1}"].tolist() == [sample.values[-1] for sample in frame.samples[1:]]


def test_units_and_clocks(tmp_path):
    rows = {number: [1000, 500 if 10 <= number < 20 else 0, 2**25 / 1000] for number in range(30)}
    folder = write_gpu_profile(tmp_path, [[gpu_frame(METRICS, rows, MS)]])
    add_gpu_region(folder, "busy", 10 * MS, 20 * MS)
    chart = chart_of(folder)
    sm, (region,) = curve_of(chart, "SM utilization"), chart.strips[0].spans
    assert (region.start, region.end) == pytest.approx((0.009, 0.019))
    assert sm.time[sm.value == 50] == pytest.approx(np.arange(10, 20) / 1000)
    assert curve_of(chart, "DRAM").value == pytest.approx(1)
    assert chart_of(folder, since=0.012, until=0.016).panels[0].curves[0].value == pytest.approx(50)


def test_lost_samples_stay_a_gap_through_every_averaging(tmp_path):
    frames = [
        gpu_frame(METRICS, dict.fromkeys(part, [10, 5, 0]), MS, lost_samples=part[0] // 6)
        for part in (range(500), range(600, 999))
    ]
    folder = write_gpu_profile(tmp_path, [frames])
    chart = chart_of(folder, most_points=20, smooth_seconds=0.3)
    sm = curve_of(chart, "SM utilization")
    (gap,) = np.flatnonzero(np.isnan(sm.value))
    assert sm.time[gap - 1 : gap + 1] == pytest.approx([0.499, 0.599])
    assert np.delete(sm.value, gap) == pytest.approx(50)
    assert "100 lost" in chart.notes[0]
    coarse = GpuFile(folder / "gpu0.pb").samples(most_rows=7)
    assert (coarse.end - coarse.start).sum() == coarse.count.sum() * MS == 898 * MS


def test_launches_are_tied_to_their_own_devices_samples(tmp_path):
    devices = [
        [gpu_frame(METRICS, {n: [100, busy if 4 <= n < 8 else 0, 0] for n in range(12)}, MS, uuid, device_index=index)]
        for index, (uuid, busy) in enumerate([("abc", 80), ("def", 30)])
    ]
    kernels = "#kernel\t0\tabc\t1,1,1\t32,1,1\t_ZN2ns5firstEi\n#kernel\t1\tdef\t2,1,1\t32,1,1\tsecond\n"
    replays = launch(4 * MS, 6 * MS, 1, graph=3, call=9) + launch(6 * MS, 8 * MS, 1, graph=3, call=9)
    chart = chart_of(write_gpu_profile(tmp_path, devices, kernels + launch(4 * MS, 8 * MS) + replays + "123\t4"))
    assert [line.split() for line in chart.notes if line.endswith(",1,1)")] == [
        ["4.000", "1", "4000.0", "80.0", "first", "(1,1,1)"],
        ["4.000", "2", "2000.0", "30.0", "second", "(2,1,1)"],
    ]
    strips = {strip.title: [(span.start, span.end) for span in strip.spans] for strip in chart.strips}
    assert strips["GPU 1: Graph replays"] == [pytest.approx((0.003, 0.007))]
    assert "GPU 0: Graph replays" not in strips


def test_crowded_spans_merge_and_overlapping_ones_get_lanes():
    start = np.append(np.arange(10_000) / 1000, 2.0)
    strip = make_strip("", ["short", "long"], [0] * 10_000 + [1], start, np.append(start[:-1] + 0.0005, 8.0), 100)
    assert len(strip.spans) <= 102
    assert strip.lanes == 2
    assert [(span.start, span.end) for span in strip.spans if span.name == "long"] == [(2, 8)]


def test_thinning_keeps_the_area():
    time = np.cumsum(np.random.default_rng(2).random(1000))
    curve = Curve("", time, np.sin(time) + 1)
    thin = curve.thinned(30)
    assert thin.value @ np.diff(thin.time, prepend=time[0]) == pytest.approx(curve.value[1:] @ np.diff(time))


def test_names_stay_text_in_every_format(tmp_path, capsys):
    name = "</script><b>$\\x^{$\x1b"
    folder = write_gpu_profile(tmp_path, [[gpu_frame([name], dict.fromkeys(range(9), [1]), MS)]])
    add_gpu_region(folder, name, MS, 9 * MS)
    add_probe(folder, PROBE_KIND_DISK, "gone.pb")
    for ending in ("svg", "html", "json"):
        assert plot.main([str(folder), "-o", str(tmp_path / f"out.{ending}")]) == 0
    assert "gone.pb is missing" in capsys.readouterr().err
    page = (tmp_path / "out.html").read_text()
    assert "</script><b>" not in page and "lt;b" in page and "<script src" not in page
    events = json.loads((tmp_path / "out.json").read_text())["traceEvents"]
    assert [(event["name"], event["dur"]) for event in events if event["ph"] == "X"] == [(name[:-1] + "?", 8000)]


def test_bad_input_is_named(tmp_path):
    folder = write_gpu_profile(tmp_path / "p", [[gpu_frame(METRICS, dict.fromkeys(range(9), [1, 1, 1]), MS)]])
    damaged = write_gpu_profile(tmp_path / "d", [[gpu_frame(METRICS, dict.fromkeys(range(9), [1, 1]), MS)]])
    for arguments, message in [
        ([tmp_path], "no session_metadata.pb"),
        ([folder / "gpu0.pb"], "is damaged|lists no probe"),
        ([folder, "-o", "out.doc"], "cannot tell the format"),
        ([folder, "--from", "5"], "nothing between"),
        ([damaged], "one value for each metric"),
    ]:
        with pytest.raises(InputError, match=message):
            plot.main(list(map(str, arguments)))


@pytest.mark.parametrize(
    ("sectors", "errors"), [([100] * 5 + [300] * 5, "+0.0% 0.0%"), ([300] * 5 + [100] * 5, "+0.0% 100.0%")]
)
def test_the_overlay_sees_a_wrong_shape_behind_a_right_total(tmp_path, capsys, sectors, errors):
    rows = {number: [2000, 0, 0] for number in range(100)}
    rows |= {number: [2000, 2000, 100 if number < 55 else 300] for number in range(50, 60)}
    # The launch's clock is 5 us behind the samples'.
    launches = "#kernel\t0\tabc\t4,1,1\t32,1,1\t_ZN4blas4gemmEPf\n" + launch(45_000, 55_000)
    folder = write_gpu_profile(tmp_path / "p", [[gpu_frame(METRICS, rows, 1000)]], launches)
    counters = {"gpc__cycles_elapsed.max": [2000] * 10, "sm__cycles_active.sum": [20_000] * 10, METRICS[2]: sectors}
    kernel = {
        "name": "_ZN4blas4gemmEPf",
        "grid": [4, 1, 1],
        "time_ns": 10_000,
        "samples": {"interval_ns": 1000, "counters": counters},
    }
    (tmp_path / "sim.json").write_text(json.dumps({"kernels": [kernel]}))
    files = [str(folder), str(tmp_path / "sim.json")]
    assert correlate.main([*files, "--plot", str(tmp_path / "curves.json")]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "gemm (4,1,1), sampled every 1 us"
    (dram,) = [line for line in lines if line.startswith("DRAM read")]
    assert dram.replace("-0.0", "+0.0").split()[-2:] == errors.split()
    assert "simulated" in (tmp_path / "curves.json").read_text()
    with pytest.raises(InputError, match="no simulated kernel named like 'other'"):
        correlate.main([*files, "--kernel", "other"])
