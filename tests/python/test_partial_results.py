"""Results that are partial or damaged are never taken for whole ones."""

import json
from pathlib import Path

import pytest
from studies import copy_launch, simulate, table
from warpglass import Results

MARK = "incomplete: partial results of an interrupted run, 3 not run"


def interrupted(text):
    run = json.loads(text)
    return json.dumps(run | {"partial": True, "total": run["total"] | {"complete": False, "unfinished": 3}})


@pytest.fixture(autouse=True)
def results(warpglass, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate(warpglass, Path("whole.json"), copy_launch(tmp_path / "a"), "--cold")
    Path("part.json").write_text(interrupted(Path("whole.json").read_text()))


def test_every_reader_marks_a_partial_total(warpglass):
    warpglass("report", "part.json")
    assert MARK in Path("part.html").read_text()
    compared = warpglass("compare", "whole.json", "part.json").stdout
    assert f"B is {MARK}" in compared and "not run in the partial results of B" in compared and "failed" not in compared
    Path("hw.csv").write_text("launch,cycles,kernel\nhw/0,5000,saxpy\n")
    assert f"part.json is {MARK}" in warpglass("correlate", "hw.csv", "part.json").stdout


def test_the_api_marks_it_too():
    whole, part = (Results(Path(name).read_text(), [[]]) for name in ("whole.json", "part.json"))
    assert (whole.complete, whole.partial, whole.total.unfinished) == (True, False, 0)
    assert (part.complete, part.partial, part.total.unfinished) == (False, True, 3) and MARK in repr(part)


@pytest.mark.parametrize("per_kernel", ["no", "yes"])
def test_a_sweep_marks_a_partial_job_and_redoes_it(warpglass, per_kernel):
    Path("s.yaml").write_text(f"inputs: a\nper_kernel: {per_kernel}")
    warpglass("sweep", "s.yaml")
    (file,) = Path().glob("s.sweep/jobs/*/results.json")
    file.write_text(interrupted(file.read_text()))
    assert MARK in warpglass("status", status=1).stdout
    assert MARK in warpglass("status", "--csv").stdout
    assert "a--final_kernel,NA" not in Path("s.sweep/stats.csv").read_text()
    assert "a--all_kernels,NA" in warpglass("status", "--stats").stdout
    Path("totals.csv").write_text(warpglass("status", "--totals").stdout)
    assert [(row["complete"], row["unfinished"]) for row in table(Path("totals.csv"))] == [("false", "3")]
    assert "1 to run" in warpglass("sweep", "s.yaml").stderr
    assert [(row["complete"], row["unfinished"]) for row in table(Path("s.sweep/totals.csv"))] == [("true", "0")]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("results.json", lambda text: ""),
        ("results.json", lambda text: text[: len(text) // 2]),
        ("results.json", lambda text: "\0" * len(text)),
        ("results.json", lambda text: '{"kernels": []}'),
        ("results.json", lambda text: text.replace("thread_instructions", "thread_instructionz")),
        ("outcome.json", lambda text: "[" * 2000),
        ("outcome.json", lambda text: '{"cpu_seconds": "x"}'),
    ],
)
def test_a_sweep_redoes_only_the_job_whose_files_are_damaged(warpglass, name, damage):
    Path("s.yaml").write_text("inputs: a\ngrid: {l2.ways: [8, 16]}")
    warpglass("sweep", "s.yaml")
    earlier = Path("s.sweep/results.csv").read_text()
    file = min(Path().glob(f"s.sweep/jobs/*/{name}"))
    file.write_text(damage(file.read_text()))
    assert ("results are damaged" if name == "results.json" else "not run yet") in warpglass("status", "--csv").stdout
    assert "1 already done, 1 to run" in warpglass("sweep", "s.yaml").stderr
    assert Path("s.sweep/results.csv").read_text() == earlier


def test_a_damaged_list_of_jobs_is_written_again_and_finished_jobs_are_kept(warpglass):
    Path("s.yaml").write_text("inputs: a")
    warpglass("sweep", "s.yaml")
    Path("s.sweep/sweep.json").write_text("")
    assert "list of jobs is damaged" in warpglass("status", status=2).stderr
    assert "1 already done" in warpglass("sweep", "s.yaml").stderr
    assert "1 done" in warpglass("status").stdout
