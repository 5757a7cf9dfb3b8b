"""An interrupted `sim` keeps what has finished, and --resume goes on. No output costs another, or an input."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from studies import LAUNCHES, SAXPY, copy_capture, copy_launch, simulate

LAUNCH_COUNT = 24


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    for index in range(LAUNCH_COUNT):
        copy_launch(tmp_path / "run" / str(index), LAUNCHES / "divergent" if index % 3 else SAXPY, tag="x" * 1000)
    monkeypatch.setenv("WARPGLASS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def interrupt(build_folder):
    def stop(how, *arguments):
        """The run cannot end, since its text overfills the pipe."""
        with subprocess.Popen(
            [build_folder / "warpglass", "sim", "run", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            pipesize=4096,
        ) as process:
            while not process.stdout.readline().startswith(b"[3]"):
                assert process.poll() is None
            process.stdout.close() if how == signal.SIGPIPE else process.send_signal(how)
            assert process.wait(60) == -how
            return process.stderr.read().decode()

    return stop


def comparable(results):
    return {key: value for key, value in results.items() if key != "wall_times"}


@pytest.mark.parametrize("options", [[], ["--cold", "--detail"]])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE])
def test_an_interrupted_run_is_partial_and_goes_on_to_the_same_results(warpglass, interrupt, how, options):
    unbroken = simulate(warpglass, Path("unbroken.json"), "run", *options)
    assert "--resume goes on" in interrupt(how, "--json", "r.json", "--threads", "1", *options)
    partial = json.loads(Path("r.json").read_text())
    finished = len(partial["kernels"])
    assert 4 <= finished < LAUNCH_COUNT and partial["kernels"] == unbroken["kernels"][:finished]
    assert partial["partial"] and not partial["total"]["complete"]
    assert partial["total"]["unfinished"] == LAUNCH_COUNT - finished

    resumed = simulate(warpglass, Path("r.json"), "run", "--resume", *options)
    assert comparable(resumed) == comparable(unbroken) and not resumed["partial"]
    assert not Path("r.json.resume").exists()
    if "--cold" in options:
        assert resumed["wall_times"][:finished] == partial["wall_times"]


def test_partial_results_go_beside_whole_ones_until_the_run_ends(warpglass, interrupt):
    outputs = ["--json", "r.json", "--timeline", "t.json", "--report", "r.html"]
    earlier = simulate(warpglass, Path("r.json"), SAXPY)
    interrupt(signal.SIGTERM, *outputs)
    assert json.loads(Path("r.json").read_text()) == earlier
    assert sorted(map(str, Path().glob("*.partial.*"))) == ["r.partial.html", "r.partial.json", "t.partial.json"]
    assert "partial" in Path("r.partial.html").read_text()
    warpglass("sim", "run", "--resume", *outputs)
    assert not list(Path().glob("*.partial.*"))


def test_a_run_without_outputs_is_resumed_from_the_cache(warpglass, interrupt):
    interrupt(signal.SIGINT)
    resumed = warpglass("sim", "run", "--resume")
    assert (resumed.stdout, resumed.stderr) == (warpglass("sim", "run").stdout, "")
    assert "starting from the beginning" in warpglass("sim", "run", "--resume").stderr


def test_the_state_of_another_run_is_refused_and_a_damaged_one_is_passed_over(warpglass, interrupt):
    interrupt(signal.SIGINT, "--json", "r.json")
    again = ["sim", "run", "--json", "r.json", "--resume"]
    assert "another input, GPU or options" in warpglass(*again, "--set", "l2.size=25", status=2).stderr
    os.truncate("r.json.resume", 100)
    assert "starting from the beginning" in warpglass(*again).stderr
    assert json.loads(Path("r.json").read_text())["total"]["complete"]


def test_an_output_that_cannot_be_written_does_not_cost_the_others(warpglass):
    done = warpglass("sim", SAXPY, "--json", "/dev/full", "--timeline", "t.json", status=2)
    assert "cannot write /dev/full" in done.stderr and json.loads(Path("t.json").read_text())
    assert simulate(warpglass, Path("r.json"), SAXPY, "--timeline", "/dev/full", status=2)["total"]["complete"]


def test_a_full_standard_output_does_not_cost_the_files(build_folder):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [build_folder / "warpglass", "sim", "run", "--json", "r.json"], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2 and b"standard output" in done.stderr
    assert len(json.loads(Path("r.json").read_text())["kernels"]) == LAUNCH_COUNT


@pytest.mark.parametrize(
    "command",
    [
        "sim t.wgtrace --timeline t.wgtrace",
        "sim run --gpu g.yaml --json link",
        "sim run --report run/5/../5/launch.json",
        "sim capture --json capture/process-1/summary.json",
        "sim capture --json capture/process-1/gpu-0/pages.zst",
        "emulate run/0 --write-memory run/0/before.bin.zst",
        "extract capture --launch 1 -o capture/process-1/gpu-0",
    ],
)
def test_no_command_overwrites_its_input(warpglass, command):
    copy_capture(Path("capture"))
    Path("t.wgtrace").write_bytes((ROOT / "tests/data/stored/trace-1-lock.wgtrace").read_bytes())
    Path("g.yaml").write_text("base: h100\n")
    Path("link").symlink_to("g.yaml")

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    refusal = warpglass(*command.split(), status=2).stderr
    assert "would overwrite" in refusal or "holds a capture" in refusal
    assert files() == before
