"""The commands that pip puts on PATH. Each becomes the executable of its name, which lies beside its libraries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import warpglass


def _become(name: str) -> NoReturn:
    # An editable install has two folders: the sources, and what was built.
    for folder in warpglass.__path__:
        if (program := Path(folder, "_tools", "bin", name)).exists():
            os.environ.setdefault("WARPGLASS_PYTHON", sys.executable)
            for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored_by_python, signal.SIG_DFL)
            os.execv(program, [str(program), *sys.argv[1:]])
    print(f"warpglass: {name} is missing from {warpglass.__path__[0]}; install the package again", file=sys.stderr)
    sys.exit(2)


def main() -> NoReturn:
    _become("warpglass")


def accel_sim() -> NoReturn:
    _become("accel-sim.out")


def post_traces_processing() -> NoReturn:
    _become("post-traces-processing")


def trace_dsm() -> NoReturn:
    _become("traceDsm")
