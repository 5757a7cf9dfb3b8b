"""Lists programs, or runs each between cudaProfilerStart and cudaProfilerStop."""

import argparse
from collections.abc import Callable

import arrays  # noqa: F401
import language  # noqa: F401
import linear_algebra  # noqa: F401
import recommenders  # noqa: F401
import tilings  # noqa: F401
import torch
import vision  # noqa: F401
from registry import PROGRAMS


def run_once(name: str) -> None:
    torch.manual_seed(0)
    run = PROGRAMS[name].prepare()
    for _ in range(2):
        run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStart()
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


if __name__ == "__main__":
    jobs: dict[str, Callable[[str], None]] = {"list": print, "run": run_once}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("names", nargs="+", help="of programs, or of sets")
    arguments = parser.parse_args()
    for wanted in arguments.names:
        for chosen in [name for name, each in PROGRAMS.items() if each.set == wanted] or [wanted]:
            jobs[arguments.job](chosen)
            torch.cuda.empty_cache()
