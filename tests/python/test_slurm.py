"""Sweeps against stand-ins for Slurm's programs."""

import os
import shutil
from pathlib import Path

import pytest
from studies import copy_launch
from warpglass.sweep import job, slurm
from warpglass.sweep.job import Task

# Like the real one, it hides jobs of a hidden partition, and obeys the user's default filters.
SQUEUE = """
[ -e "$0.down" ] && exit 1
case " $* " in *" --all "*) ;; *) exit 0 ;; esac
[ -z "$SQUEUE_STATES$SQUEUE_PARTITION" ] && cat "$0.jobs"
exit 0
"""


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def queue(tmp_path, monkeypatch):
    """The file that lists the queue."""
    monkeypatch.chdir(tmp_path)
    program(tmp_path / "squeue", SQUEUE)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("SQUEUE_STATES", "RUNNING")
    monkeypatch.setenv("SQUEUE_PARTITION", "debug")
    (tmp_path / "squeue.jobs").write_text("7_0 PENDING\n")
    return tmp_path / "squeue.jobs"


def submitted(folder, command=()):
    folder.mkdir(exist_ok=True)
    (folder / "slurm_id").write_text("7_0")
    return Task(folder, list(command), {}, {})


def test_a_live_job_is_found_whatever_the_users_filters(warpglass, queue, tmp_path):
    copy_launch(tmp_path / "a")
    Path("s.yaml").write_text("inputs: a")
    warpglass("sweep", "s.yaml")
    (folder,) = tmp_path.glob("s.sweep/jobs/*")
    job.clear(folder)
    submitted(folder)
    assert "1 queued" in warpglass("status").stdout
    assert "Slurm still has jobs" in warpglass("sweep", "s.yaml", status=2).stderr
    Path("squeue.down").touch()
    assert "1 unknown" in warpglass("status").stdout
    assert "squeue gives no answer" in warpglass("sweep", "s.yaml", status=2).stderr
    Path("squeue.down").unlink()
    queue.write_text("")
    assert "1 to run" in warpglass("sweep", "s.yaml").stderr


@pytest.mark.parametrize("ending", ["kill -TERM $$", "exit 143", "kill -USR2 $$", "kill -TERM $PPID; kill -KILL $$"])
def test_a_job_that_slurm_stops_is_still_in_its_hands(queue, tmp_path, ending):
    task = submitted(tmp_path / "job", [program(tmp_path / "simulator", ending)])
    job.run_alone(task)
    assert job.read_outcome(task.folder) is None and slurm.in_queue([task]) == [task]


@pytest.mark.parametrize(("ending", "reason"), [("kill -KILL $$", "lack of memory"), ("exit 1", "exit status 1")])
def test_a_job_that_fails_by_itself_is_a_failure(tmp_path, ending, reason):
    task = submitted(tmp_path / "job", [program(tmp_path / "simulator", ending)])
    job.run_alone(task)
    assert reason in job.read_outcome(task.folder).error


def follow(task, monkeypatch, *events):
    """The sweep's outcomes, if one event happens before each look at the queue."""
    pending = iter(events)
    monkeypatch.setattr(slurm, "_QUEUE_SECONDS", 1)
    monkeypatch.setattr(slurm, "_submit", lambda *arguments: None)
    monkeypatch.setattr(slurm.time, "sleep", lambda seconds: seconds and next(pending)())
    return [outcome for _, outcome in slurm.run_on_slurm([task], task.folder, {}, 1, 1)]


def test_a_preempted_job_is_awaited_until_its_second_run_ends(queue, tmp_path, monkeypatch):
    stored = Path(__file__).parents[1] / "data/stored/results-1.json"
    shutil.copy(stored, tmp_path / "whole.json")
    script = "[ -e tried ] && exec cp ../whole.json results.json\ntouch tried\necho { > results.json\nkill -TERM $$"
    task = submitted(tmp_path / "job", [program(tmp_path / "simulator", script)])
    (outcome,) = follow(
        task,
        monkeypatch,
        lambda: job.run_alone(task),
        lambda: queue.write_text(""),
        lambda: queue.write_text("7_0 PENDING\n"),
        lambda: job.run_alone(task),
    )
    assert outcome.error == "" and job.is_done(task.folder)


def test_a_stopped_job_that_is_not_requeued_fails_with_slurms_reason(queue, tmp_path, monkeypatch):
    task = submitted(tmp_path / "job", [program(tmp_path / "simulator", "kill -TERM $$")])
    (task.folder / "7_0_0_log.err").write_text("slurmstepd: error: CANCELLED DUE TO TIME LIMIT\n")
    (outcome,) = follow(task, monkeypatch, lambda: job.run_alone(task), *[lambda: queue.write_text("")] * 2)
    assert "Slurm job 7_0 ended without results" in outcome.error and "TIME LIMIT" in outcome.error
