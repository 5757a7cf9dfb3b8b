"""Files that earlier releases wrote. Every later release must open them whole, so they are never rewritten."""

import csv
import json
import shutil

import yaml
from conftest import ROOT
from json_keys import keys
from warpglass.calibration.counter_files import read_counters
from warpglass.profile.recording import open_recording
from warpglass.profile.timeline import View, build_chart
from warpglass.results import read_run

STORED = ROOT / "tests/data/stored"


def test_snapshot_1(warpglass):
    assert "exact (464 warp instructions)" in warpglass("emulate", STORED / "snapshot-1").stdout


def test_capture_1(warpglass):
    assert warpglass("emulate", STORED / "capture-1").stdout.count(": exact") == 3
    listed = [line.split("\t")[2:] for line in warpglass("extract", STORED / "capture-1").stdout.splitlines()]
    assert listed == [["gemm_tma_wgmma", "classifier"], ["softmax_rows", "classifier"], ["transpose_unpadded", ""]]


def test_capture_2(warpglass):
    """Captured from the stand-in for the driver. tests/capture checks its nodes and edges."""
    assert warpglass("emulate", STORED / "capture-2").stdout.count(": exact") == 4
    listed = [line.split("\t")[2:] for line in warpglass("extract", STORED / "capture-2").stdout.splitlines()]
    assert [(kernel, tag[:8]) for kernel, tag in listed] == [("halve", tag) for tag in ("first", "aten::mm", "", "")]


def test_capture_3(warpglass, tmp_path):
    """A lean one, also from the stand-in for the driver."""
    listed = [line.split("\t")[1:] for line in warpglass("extract", STORED / "capture-3").stdout.splitlines()]
    assert listed == [["exact", "halve", "first"]] + [["not checked", "halve", ""]] * 3
    warpglass("sim", STORED / "capture-3", "--json", tmp_path / "results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert [kernel["blocks"] for kernel in results["kernels"]] == [2] * 4
    assert [transfer["kind"] for transfer in results["transfers"]] == ["copy", "memset"]
    assert results["total"]["complete"]


def test_trace_1(warpglass, tmp_path):
    warpglass("sim", STORED / "trace-1-tma.wgtrace", "--json", tmp_path / "results.json")
    (kernel,) = json.loads((tmp_path / "results.json").read_text())["kernels"]
    counters = ("smsp__inst_executed.sum", "tma.bytes", "lts__t_sectors_srcunit_tex_op_write.sum")
    assert [kernel["counters"][name] for name in counters] == [5384, 6144, 1024]
    executed = warpglass("dump", STORED / "trace-1-lock.wgtrace", "--block", 1, "--warp", 0).stdout
    assert "poll word=0x7fb58f200400 stores=2" in executed
    assert "pc=0x0030 active=ffffffff executing=fffffffe" in executed


def test_results_1(warpglass, tmp_path):
    path = STORED / "results-1.json"
    (kernel,) = read_run(path).kernels
    assert (kernel.name, kernel.cycles, kernel.own_cycles) == ("saxpy", 6151, 2501)
    assert kernel.counters == json.loads(path.read_text())["kernels"][0]["counters"]
    assert "6,151" in warpglass("compare", path, path).stdout
    warpglass("report", path, "-o", tmp_path / "report.html")
    assert "FFMA" in (tmp_path / "report.html").read_text()


def test_gpu_file_1(warpglass):
    stored = yaml.safe_load((STORED / "gpu-1.yaml").read_text())
    read = yaml.safe_load(warpglass("config", "--gpu", STORED / "gpu-1.yaml", "--yaml").stdout)
    del stored["format"]
    assert {group: {key: read[group][key] for key in keys} for group, keys in stored.items()} == stored


def test_profile_1():
    """The host's files were recorded; the GPU's samples, launches and events are made up."""
    chart = build_chart(open_recording(STORED / "profile-1"), View())
    assert {panel.title for panel in chart.panels} >= {"SM utilization", "DRAM", "CPU", "Process memory", "Disk"}
    spans = {strip.title: [span.name for span in strip.spans] for strip in chart.strips}
    assert spans == {
        "GPU events": ["mark"],
        "GPU regions": ["step"],
        "Kernels": ["saxpy"] * 2,
        "Graph replays": ["replay"],
    }
    assert chart.notes[2].split()[:4] == ["60.000", "2", "30000.0", "48.3"]


def test_profile_1_with_power():
    """Of an H200 that scales an array for two seconds."""
    power, clock, temperature, *_ = build_chart(open_recording(STORED / "profile-1-power"), View()).panels
    assert power.line == ("limit", 700) and round(power.curves[0].value[10]) == 635
    assert set(clock.curves[0].value) == {1980} and temperature.curves[0].value[-1] == 47


def test_results_1_of_a_workload(warpglass, tmp_path):
    """With the keys that were added to format 1: copies, starts, energy and advice."""
    path = STORED / "results-1-workload.json"
    run, stored = read_run(path), json.loads(path.read_text())
    assert [(each.kind, each.start_ns) for each in run.transfers] == [
        (each["kind"], each["start_ns"]) for each in stored["transfers"]
    ]
    assert len(run.transfers) == 3 and all(kernel.is_examined and kernel.has_code for kernel in run.kernels)
    assert run.total.energy == stored["total"]["energy"] and run.total.energy_j > 0
    warpglass("report", path, "-o", tmp_path / "report.html")
    assert "Energy by kernel" in (tmp_path / "report.html").read_text()


def test_counter_table_1():
    launches = read_counters(STORED / "counters-1.csv")
    assert [each.metrics["cycles"] for each in launches] == [163239, 149223, 197941]
    assert (launches[2].kernel, launches[2].block, launches[2].profiler_overhead) == (
        "product_kernel",
        (256, 1, 1),
        2427,
    )


def test_readings_1(warpglass, tmp_path):
    """Those of two probes on an H200."""
    warpglass("tune", "--readings", STORED / "readings-1.json", "-o", tmp_path / "gpu.yaml")
    gpu = yaml.safe_load((tmp_path / "gpu.yaml").read_text())
    assert (gpu["chip"]["name"], gpu["chip"]["sms"], gpu["l2"]["size"]) == ("H200", 132, 60)


def test_study_1(warpglass, tmp_path):
    warpglass("sweep", STORED / "study-1.yaml", "-o", tmp_path / "sweep")
    assert {path.name for path in (tmp_path / "sweep/results").iterdir()} == {"h100-l2.size=25", "h100-l2.size=50"}


def test_sweep_1(warpglass, tmp_path):
    # Its jobs finished, but the simulator and the input that it names are no longer there.
    assert "2 stale" in warpglass("status", STORED / "sweep-1").stdout
    manifest = shutil.copytree(STORED / "sweep-1", tmp_path / "sweep") / "sweep.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"fingerprints": {}}))
    assert "2 done" in warpglass("status", manifest.parent).stdout
    for option, table in (("--csv", "results.csv"), ("--totals", "totals.csv")):
        rows = csv.DictReader(warpglass("status", STORED / "sweep-1", option).stdout.splitlines())
        for row, stored in zip(
            rows, csv.DictReader((STORED / "sweep-1" / table).read_text().splitlines()), strict=True
        ):
            assert stored.items() <= row.items()


def test_sensitivity_1(warpglass, tmp_path):
    """Only users' programs read it, so today's must have its keys."""
    warpglass("sensitivity", STORED / "snapshot-1", "--parameters", "l2.size", "--json", tmp_path / "now.json")
    stored, now = (json.loads(path.read_text()) for path in (STORED / "sensitivity-1.json", tmp_path / "now.json"))
    assert keys(stored) <= keys(now)
