import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from pages import microseconds, rows_of
from studies import (
    CAPTURE,
    HOSTILE,
    LAUNCHES,
    OPERATOR,
    SAXPY,
    copy_capture,
    copy_launch,
    only_transfers,
    simulate,
    table,
    with_failing_launch,
)

SMALL_GPU = "chip: {sms: 8, gpcs: 2}\nl2: {size: 1, slices: 8}\ndram.channels: 8\n"


@pytest.fixture
def sweep(warpglass, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.yaml").write_text(SMALL_GPU)
    copy_launch(tmp_path / "a")

    def run(text, *options, **others):
        (tmp_path / "s.yaml").write_text(text)
        return warpglass("sweep", "s.yaml", *options, **others)

    return run


def test_each_row_is_what_sim_gives_for_that_point(warpglass, sweep, tmp_path):
    sweep("inputs: [a]\ngpus: [h200, small.yaml]\nset: {l2: {latency: 70}}\ngrid:\n  dram.latency: [100, 900]\n")
    rows = table(tmp_path / "s.sweep" / "results.csv")
    assert [(row["gpu"], row["dram.latency"]) for row in rows] == [
        (g, d) for g in ("h200", "small") for d in ("100", "900")
    ]
    options = "--gpu", "small.yaml", "--set", "l2.latency=70", "--set", "dram.latency=900"
    kernel = simulate(warpglass, tmp_path / "r.json", SAXPY, *options)["kernels"][0]
    assert int(rows[3]["cycles"]) == kernel["cycles"] > int(rows[2]["cycles"])
    assert {name: int(rows[3][name]) for name in kernel["counters"]} == kernel["counters"]
    assert warpglass("status", "--csv").stdout == (tmp_path / "s.sweep" / "results.csv").read_text()
    warpglass("report", "s.sweep/results/small-dram.latency=900/a.json")


def test_killed_halfway_it_resumes_to_the_same_table(warpglass, sweep, build_folder, tmp_path):
    study = f"inputs: a\ngpus: small.yaml\ngrid: {{dram.latency: {list(range(100, 110))}, l2.ways: [1, 2, 4, 8, 16]}}"
    sweep(study, "-o", "unbroken")
    environment = os.environ | {"WARPGLASS_PYTHON": sys.executable, "WARPGLASS_CACHE_DIR": str(tmp_path / "cache")}
    command = [build_folder / "warpglass", "sweep", "s.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as victim:
        next(line for line in victim.stderr if line.startswith("[25/50]"))
        victim.kill()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("s.sweep/jobs/*/outcome.json")}
    assert 25 <= len(finished) < 50
    assert f"{len(finished)} done" in warpglass("status", "s.yaml").stdout
    assert f"{len(finished)} already done" in sweep(study).stderr
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    assert (tmp_path / "s.sweep/results.csv").read_text() == (tmp_path / "unbroken/results.csv").read_text()


def test_notices_a_changed_input_setting_or_simulator(warpglass, sweep, build_folder, tmp_path):
    copy_launch(tmp_path / "b")
    study = "\ufeffinputs:\xa0[a, b]\r\ngpus: small.yaml"
    sweep(study)
    (tmp_path / "a" / "launch.json").touch()
    assert "2 already done, 0 to run" in sweep(study).stderr
    shutil.rmtree(tmp_path / "b")
    copy_launch(tmp_path / "b", registers=200)
    assert "1 done, 1 stale" in warpglass("status").stdout
    assert "1 to run; the input changed for 1" in sweep(study).stderr
    (tmp_path / "small.yaml").write_text(SMALL_GPU + "dram.latency: 300")
    assert "2 to run; the settings changed for 2" in sweep(study).stderr
    other = shutil.copy(build_folder / "warpglass", tmp_path / "other")
    with open(other, "ab") as file:
        file.write(b"another build")
    assert "2 to run; the simulator changed for 2" in sweep(study, "--simulator", other).stderr


def test_a_failed_job_gives_its_reason_and_the_others_run(warpglass, sweep, tmp_path):
    copy_launch(tmp_path / "run" / "0", kernel=HOSTILE, tag="@layer")
    (copy_launch(tmp_path / "run" / "1") / "code.sass.zst").write_text("broken")
    copy_launch(tmp_path / "run" / "2", LAUNCHES / "divergent")
    done = sweep("inputs: {'=$(touch x)/..': run}\ngpus: small.yaml\nper_kernel: yes", status=1)
    assert "FAILED: " in done.stderr
    listed = warpglass("status", "s.sweep", status=1).stdout
    assert "code.sass.zst" in listed and "2 done, 1 failed" in listed
    rows = table(tmp_path / "s.sweep" / "results.csv")
    assert [(row["launch"], bool(row["cycles"]), bool(row["error"])) for row in rows] == [
        ("0", True, False),
        ("1", False, True),
        ("2", True, False),
    ]
    assert rows[0]["kernel"].startswith("'=1+1") and rows[0]["layer"] == "'@layer" and rows[0]["input"][:2] == "'="
    assert not list(tmp_path.rglob("x"))
    (total,) = table(tmp_path / "s.sweep" / "totals.csv")
    assert (total["complete"], total["failed"], total["kernels"]) == ("false", "1", "2")


def test_the_page_plots_each_parameter_and_shows_failed_runs_as_failed(warpglass, sweep, tmp_path):
    sweep("inputs: a\ngpus: small.yaml\ngrid: {sm.registers: [1024, 65536], dram.latency: [100, 900]}", status=1)
    page, totals = (tmp_path / "s.sweep/plots.html").read_text(), table(tmp_path / "s.sweep/totals.csv")
    plot = page.split("<h3>Time against dram.latency</h3>")[1].split("</svg>")[0]
    times = [microseconds(float(row["time_ns"])) for row in totals[2:]]
    assert re.findall("<title>(.*?)</title>", plot) == [
        "sm.registers=1024 dram.latency=100: failed",
        "sm.registers=1024 dram.latency=900: failed",
        f"sm.registers=65536 dram.latency=100: {times[0]}",
        f"sm.registers=65536 dram.latency=900: {times[1]}",
    ]
    rows = rows_of(page, "Runs")
    assert [row[2] for row in rows] == ["", "", *times] and "; 2 failed." in page
    assert all(row[-1].startswith("failed: ") and "does not fit" in row[-1] for row in rows[:2])
    warpglass("status", "--html", "again.html")
    assert (tmp_path / "again.html").read_text() == page


def test_the_page_joins_separate_grids_at_the_gpus_own_values(warpglass, sweep, tmp_path):
    study = "inputs: a\ngpus: small.yaml\ngrid: [{l2.ways: [4, 8]}, {sm.warp_scheduler: [greedy_oldest], l2.ways: 16}]"
    sweep(study, "--dry-run")
    warpglass("status", "--html", "early.html")
    assert "3 not run yet" in (page := (tmp_path / "early.html").read_text()) and "failed:" not in page
    sweep(study)
    page = (tmp_path / "s.sweep/plots.html").read_text()
    assert page.split("<h3>Time against l2.ways</h3>")[1].split("</svg>")[0].count("<circle") == 3


def test_totals_are_those_of_sim_in_the_studys_launch_mode(warpglass, sweep, tmp_path):
    copy_capture(tmp_path / "c", omitted={HOSTILE: 2})
    copy_capture(tmp_path / "copies", only_transfers)
    sweep("inputs: [c, copies]\nlaunch_mode: graph")
    totals = table(tmp_path / "s.sweep/totals.csv")
    for row in totals:
        total = simulate(warpglass, tmp_path / "r.json", row["input"], "--launch-mode", "graph")["total"]
        assert float(row["time_ns"]) == round(total["time_ns"], 1)
    assert [(x["kernels"], x["transfers"], x["complete"]) for x in totals] == [("4", "3", "true"), ("0", "3", "true")]
    assert totals[0]["left_out"].startswith("2 =1+1")
    assert warpglass("status", "--totals").stdout == (tmp_path / "s.sweep/totals.csv").read_text()
    second = table(tmp_path / "s.sweep/results.csv")[1]
    assert (second["stream"], second["operator"]) == ("8", OPERATOR) and float(second["start_ns"]) > 0
    assert "the settings changed for 2" in sweep("inputs: [c, copies]\nlaunch_mode: stream").stderr


@pytest.mark.parametrize(("setting", "is_sampled"), [("", True), ("reuse: false", False)])
def test_a_lean_capture_is_sampled_unless_the_study_says_otherwise(sweep, tmp_path, setting, is_sampled):
    sweep(f"inputs: [{CAPTURE.with_name('capture-3')}]\n{setting}")
    (results,) = (tmp_path / "s.sweep").rglob("results.json")
    assert ("time_interval_ns" in json.loads(results.read_text())["total"]) == is_sampled


def test_without_gpus_each_input_runs_on_the_gpu_that_sim_would_take(warpglass, sweep, tmp_path):
    copy_capture(tmp_path / "h200", gpu="NVIDIA H200", sms=132)
    copy_capture(tmp_path / "unknown")
    done = sweep("inputs: [a, h200, unknown]\ngrid: {l2.ways: [8, 16]}")
    rows = table(tmp_path / "s.sweep/totals.csv")
    for name in ("a", "h200", "unknown"):
        gpu = simulate(warpglass, tmp_path / "r.json", name)["gpu"].lower()
        assert [x["configuration"] for x in rows if x["input"] == name] == [f"{gpu}-l2.ways={n}" for n in (8, 16)]
    assert done.stderr.count("warning") == 1 and "unknown: captured on the Fake GPU" in done.stderr


@pytest.mark.parametrize("per_kernel", ["no", "yes"])
def test_a_run_with_a_failed_launch_is_incomplete_in_every_table(warpglass, sweep, tmp_path, per_kernel):
    copy_capture(tmp_path / "c", with_failing_launch)
    assert "1 of 2 runs are incomplete" in sweep(f"inputs: [a, c]\nper_kernel: {per_kernel}", status=1).stderr
    for name in ("results.csv", "totals.csv"):
        assert {(x["input"], x["complete"]) for x in table(tmp_path / "s.sweep" / name)} == {
            ("a", "true"),
            ("c", "false"),
        }
    assert "c--final_kernel,NA" in (tmp_path / "s.sweep/stats.csv").read_text()
    assert warpglass("status", status=1).stdout.endswith("\nThe total of c on h100 is incomplete\n")
    saved = json.loads((tmp_path / "s.sweep/results/h100/c.json").read_text())
    assert (saved["total"]["complete"], saved["total"]["failed"], saved["tags"]["first"]["complete"]) == (
        False,
        1,
        False,
    )


@pytest.mark.parametrize("per_kernel", ["no", "yes"])
def test_the_tables_of_an_earlier_releases_jobs_still_print(warpglass, sweep, tmp_path, per_kernel):
    sweep(f"inputs: a\nper_kernel: {per_kernel}")
    stored = LAUNCHES.parent / "stored/results-1.json"
    shutil.copy(stored, *tmp_path.glob("s.sweep/jobs/*/results.json"))
    (tmp_path / "totals.csv").write_text(warpglass("status", "--totals").stdout)
    (row,) = table(tmp_path / "totals.csv")
    assert float(row["time_ns"]) == round(json.loads(stored.read_text())["total"]["time_ns"], 1)
    assert row["complete"] == "true" and ",6151," in warpglass("status", "--csv").stdout


def test_launches_that_ran_alone_are_joined_one_after_another(sweep, tmp_path):
    copy_capture(tmp_path / "c", omitted={})
    sweep("inputs: c\nper_kernel: yes\nkernels: 0-2")
    run = json.loads((tmp_path / "s.sweep/results/h100/c.json").read_text())
    total, last, gap = run["total"], run["kernels"][-1], float(run["parameters"]["graph.gap"])
    assert [kernel["launch_mode"] for kernel in run["kernels"][1:]] == ["graph", "graph"]
    assert total["time_ns"] == pytest.approx(total["kernel_time_ns"] + 2 * gap) and total["complete"] is True
    assert total["time_ns"] == pytest.approx(last["start_ns"] + last["time_ns"])
    for parts in (run["tags"], run["operators"]):
        assert sum(part["time_ns"] for part in parts.values()) == pytest.approx(total["time_ns"])
    assert run["left_out"] == {
        "launches that --kernels does not choose": 1,
        "copies and memsets that --kernels does not choose": 3,
    }
    assert "simulated alone" in run["notes"][-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs: a\ngird: {}", "s.yaml:2: unknown key 'gird'; did you mean 'grid'?"),
        ("inputs:\n- a\n- nowhere", "s.yaml:3: there is no input"),
        ("inputs: a\ngpus:\n- h100\n- h300", "s.yaml:4: the GPU 'h300'"),
        ("inputs: a\ngrid:\n  l2.ways: [4]\n  l2.size:\n  - 25\n  - huge", "s.yaml:6: l2.size"),
        ("inputs: a\ngrid:\n  l2.size: []", "s.yaml:3: l2.size is empty"),
        ("inputs: a\nset:\n  l2.hash: x", "s.yaml:3: l2.hash is 'x'"),
        ("inputs: a\ncold: true\ncold: false", "s.yaml:3: 'cold' is given twice"),
        ('inputs: a\nslurm:\n  partition: "x\\ny"', "s.yaml:3: 'x?y' is not a Slurm name"),
        ("inputs: a\n\tcold: 1", "s.yaml:2: not valid YAML"),
        ("inputs: a\nlaunch_mode: eager", "s.yaml:2: launch_mode is 'eager', but must be stream or graph"),
        ("format: 2\ninputs: a", "s.yaml:1: this version cannot read study format 2"),
    ],
)
def test_a_bad_study_is_refused_with_its_line_before_any_job(sweep, tmp_path, text, message):
    assert message in sweep(text, status=2).stderr
    assert not (tmp_path / "s.sweep").exists()


def test_leaves_a_folder_that_is_not_its_own_alone(sweep):
    assert "is not the folder of a sweep" in sweep("inputs: a", "-o", "a", status=2).stderr


@pytest.mark.skipif("WARPGLASS_PRIVATE_SLURM" not in os.environ, reason="run it under scripts/with-slurm.sh")
def test_slurm_gives_the_local_table_and_reports_a_cancelled_job(warpglass, sweep, build_folder, tmp_path):
    study = "inputs: {'$(touch x)': a}\ngpus: small.yaml\ngrid: {l2.ways: [2, 4, 8]}\nslurm: {minutes: 5, memory: 1G}"
    sweep(study, "-o", "local")
    subprocess.run(["scontrol", "update", "partitionname=local", "state=down"], check=True)
    command = [build_folder / "warpglass", "sweep", "s.yaml", "--slurm", "-o", "on slurm"]
    with subprocess.Popen(command, env=os.environ | {"WARPGLASS_PYTHON": sys.executable}) as waiter:
        while waiter.poll() is None and len(list(tmp_path.glob("on slurm/jobs/*/slurm_id"))) < 3:
            time.sleep(0.2)
        waiter.kill()
    assert "3 queued" in warpglass("status", "on slurm").stdout
    assert "Slurm still has jobs" in sweep(study, "-o", "on slurm", status=2).stderr
    ids = {path: path.read_text() for path in tmp_path.glob("on slurm/jobs/*/slurm_id")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiter:
        waiter.stderr.readline()
        time.sleep(3)  # for it to find its jobs in the queue
        subprocess.run(["scancel", max(ids.values())], check=True)
        subprocess.run(["scontrol", "update", "partitionname=local", "state=up"], check=True)
        assert "ended without results" in waiter.stderr.read()
    assert ids == {path: path.read_text() for path in ids}
    assert "2 already done" in sweep(study, "-o", "on slurm", "--slurm").stderr
    assert (tmp_path / "on slurm/results.csv").read_text() == (tmp_path / "local/results.csv").read_text()
    assert not any("touch" in script.read_text() for script in tmp_path.glob("on slurm/slurm/*.sh"))


def test_a_path_above_a_linked_folder_is_found_where_the_system_finds_it(warpglass, tmp_path):
    (tmp_path / "real/studies").mkdir(parents=True)
    (tmp_path / "real/input").symlink_to(LAUNCHES / "saxpy_small")
    (tmp_path / "real/studies/study.yaml").write_text("inputs: [../input]")
    (tmp_path / "link").symlink_to("real/studies")
    warpglass("sweep", tmp_path / "link/study.yaml", "-o", tmp_path / "out")
    assert (tmp_path / "out/results/h100/input.json").exists()
