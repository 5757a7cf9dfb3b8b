"""Runs jobs on this machine's cores."""

import contextlib
import subprocess
from collections import deque
from collections.abc import Generator

from warpglass.sweep import job
from warpglass.sweep.job import Outcome, Task

_SECONDS_TO_STOP = 5


def run_here(tasks: list[Task], at_once: int) -> Generator[tuple[Task, Outcome], None, None]:
    waiting = deque(tasks)
    running: dict[subprocess.Popen[bytes], Task] = {}
    try:
        while waiting or running:
            if waiting and len(running) < at_once:
                task = waiting.popleft()
                job.clear(task.folder)
                try:
                    running[job.start(task)] = task
                except OSError as error:
                    yield task, Outcome(str(error)).save(task.folder)
            else:
                process, outcome = job.wait_for_one(list(running))
                task = running.pop(process)
                yield task, job.finish(task, process.returncode, outcome)
    finally:
        for process in running:
            process.terminate()  # so that it removes its unfinished files
        for process in running:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            process.kill()
            process.wait()
