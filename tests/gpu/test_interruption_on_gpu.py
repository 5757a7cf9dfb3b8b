"""Ctrl-C in the middle of a capture on a Hopper GPU."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from capturing import BUILD, PROGRAMS, saved, warpglass


def count_saved():
    return sum(index.read_text().count('{"launch":') for index in Path("run").glob("*/*/launches.jsonl"))


def test_ctrl_c_ends_a_long_replay_and_keeps_its_finished_launches():
    program = [sys.executable, PROGRAMS / "long_replay.py"]
    command = [BUILD / "warpglass", "capture", "-o", "run", "--profiler-range", "--", *program]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, start_new_session=True, **output) as process:
        try:
            while process.poll() is None and count_saved() < 3:
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            sent = time.monotonic()
            printed, _ = process.communicate(timeout=600)
            print(f"ended {time.monotonic() - sent:.1f} s after the signal")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    print(printed)
    assert process.returncode == 1
    assert "interrupted" in printed
    assert "finished" not in printed.splitlines()
    assert 3 <= len(saved("kernel")) < 10
    warpglass("sim", "run", "--threads", 2)
