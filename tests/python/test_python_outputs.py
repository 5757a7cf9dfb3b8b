"""The subcommands written in Python lose no output to another one's trouble, and overwrite no input."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from studies import CAPTURE, copy_launch, table
from warpglass.calibration.readings import Readings
from warpglass.commands import tune
from warpglass.errors import InputError

READINGS = ROOT / "python/warpglass/calibration/stored/h100.json"


@pytest.fixture(autouse=True)
def inputs(warpglass, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    warpglass("sim", copy_launch(tmp_path / "a"), "--cold", "--json", "runs/r.json")
    Path("r.csv").write_text("launch,cycles\nr/000,5000\n")
    Path("s.yaml").write_text("inputs: a")
    shutil.copytree(CAPTURE.parent / "profile-1", "profile")


@pytest.fixture
def run_into(build_folder, tmp_path):
    def run(*arguments, **streams):
        private = {"WARPGLASS_PYTHON": sys.executable, "WARPGLASS_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.run([build_folder / "warpglass", *arguments], env=os.environ | private, text=True, **streams)

    return run


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (["report", "runs/r.json"], "runs/r.html"),
        (["compare", "runs", "runs", "--html", "c.html"], "c.html"),
        (["correlate", "r.csv", "runs/r.json", "--html", "c.html"], "c.html"),
        (["plot", "profile", "-o", "p.json"], "p.json"),
        (["tune", "--readings", READINGS, "-o", "gpu.yaml"], "gpu.yaml"),
        (["sweep", "s.yaml"], "s.sweep/results.csv"),
    ],
)
def test_a_closed_pipe_costs_no_file(run_into, command, output):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        assert run_into(*command, stdout=pipe, stderr=pipe).returncode == 0
    assert Path(output).stat().st_size > 0


def test_a_full_standard_output_is_reported_after_the_page_is_written(run_into):
    with open("/dev/full", "w") as full:
        done = run_into("compare", "runs", "runs", "--html", "c.html", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        2,
        "warpglass: cannot write the standard output: No space left on device\n",
    )
    assert "1.000x" in Path("c.html").read_text()


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        (["compare", "runs", "runs", "--html"], "1.000x"),
        (["correlate", "r.csv", "runs/r.json", "--html"], "mean error"),
        (["plot", "profile", "-o"], "samples"),
    ],
)
def test_a_page_that_cannot_be_written_does_not_cost_the_text(warpglass, command, printed):
    Path("full.html").symlink_to("/dev/full")
    done = warpglass(*command, "full.html", status=2)
    assert printed in done.stdout and "cannot write full.html: No space left" in done.stderr


def test_a_sweep_writes_the_tables_that_it_can(warpglass):
    warpglass("sweep", "s.yaml")
    for name in ("stats.csv", "results/h100/a.json", "results.csv"):
        Path("s.sweep", name).unlink()
    for name in ("stats.csv", "results/h100/a.json"):
        Path("s.sweep", name).symlink_to("/dev/full")
    refusal = warpglass("sweep", "s.yaml", status=2).stderr
    assert "stats.csv: No space" in refusal and "a.json: No space" in refusal
    assert [row["kernel"] for row in table(Path("s.sweep/results.csv"))] == ["saxpy"]


@pytest.mark.parametrize(("gpu_file", "readings_file"), [("kept", "/dev/full"), ("/dev/full", "kept")])
def test_tune_keeps_either_file_without_the_other(build_folder, monkeypatch, gpu_file, readings_file):
    monkeypatch.setenv("WARPGLASS_EXECUTABLE", str(build_folder / "warpglass"))
    monkeypatch.setattr(tune, "find_probes", lambda: READINGS)
    monkeypatch.setattr(tune, "take_readings", Readings.load)
    with pytest.raises(InputError, match="cannot write /dev/full"):
        tune.main(["-o", gpu_file, "--save-readings", readings_file])
    assert "H100" in Path("kept").read_text()


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        (["report", "runs/r.json", "-o"], "runs/r.json"),
        (["compare", "runs", "runs", "--html"], "runs/r.json"),
        (["compare", "BUILD", "BUILD", "--study", "s.yaml", "--html"], "s.yaml"),
        (["compare", "BUILD", "BUILD", "--input", "a", "--html"], "a/launch.json"),
        (["correlate", "r.csv", "runs/r.json", "--html"], "r.csv"),
        (["correlate", "profile", "runs/r.json", "--plot"], "profile/gpu_metrics.pb"),
        (["plot", "profile", "-o"], "profile/events.pb"),
    ],
)
def test_no_output_replaces_an_input_even_through_a_link(warpglass, build_folder, command, victim):
    before = Path(victim).read_bytes()
    Path("link.html").symlink_to(victim)
    words = [build_folder if word == "BUILD" else word for word in command]
    assert "would overwrite the input" in warpglass(*words, "link.html", status=2).stderr
    assert Path(victim).read_bytes() == before


def test_an_earlier_page_in_a_compared_folder_is_no_input(warpglass):
    Path("runs/c.html").write_text("earlier")
    warpglass("compare", "runs", "runs", "--html", "runs/c.html")
    assert "1.000x" in Path("runs/c.html").read_text()


def test_measure_spares_the_programs_own_files(warpglass):
    refusal = warpglass("measure", "-o", "r.csv", "--", "cat", "r.csv", status=2).stderr
    assert "would overwrite the input r.csv" in refusal


def test_a_sweep_refuses_an_input_in_a_folder_that_it_removes(warpglass):
    warpglass("sweep", "s.yaml")
    kept = copy_launch(Path("s.sweep/before-this-sweep/a"))
    Path("s.yaml").write_text(f"inputs: {kept}")
    assert "would overwrite its input" in warpglass("sweep", "s.yaml", status=2).stderr
    assert kept.exists()
