"""Lists the programs of some sets, or runs one between cudaProfilerStart and cudaProfilerStop."""

import argparse
import fcntl
import os
from pathlib import Path
from typing import Any

import arrays  # noqa: F401
import language  # noqa: F401
import linear_algebra  # noqa: F401
import recommenders  # noqa: F401
import tilings  # noqa: F401
import torch
import vision  # noqa: F401
from registry import PROGRAMS


def use_fewer_sms(sms: int) -> None:
    """Sends PyTorch's work to a green context, which changes no setting of the GPU."""
    from cuda.bindings import driver

    def checked(status: Any, *values: Any) -> Any:
        if status:
            raise RuntimeError(f"no green context of {sms} SMs: {status!r}")
        return values[0]

    torch.zeros(1, device="cuda")
    whole = checked(*driver.cuDeviceGetDevResource(0, driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM))
    parts = checked(*driver.cuDevSmResourceSplitByCount(1, whole, 0, sms))
    description = checked(*driver.cuDevResourceGenerateDesc(parts, 1))
    flags = driver.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM
    context = checked(*driver.cuGreenCtxCreate(description, 0, flags))
    stream = checked(*driver.cuGreenCtxStreamCreate(context, driver.CUstream_flags.CU_STREAM_NON_BLOCKING, 0))
    torch.cuda.set_stream(torch.cuda.ExternalStream(int(stream)))


def wait_for_turn(turn: Path) -> None:
    """Says that this program is ready, and takes the lock on the file's folder until the process ends."""
    turn.touch()
    fcntl.flock(os.open(turn.parent, os.O_RDONLY), fcntl.LOCK_EX)


def run_once(options: argparse.Namespace) -> None:
    if options.sms:
        use_fewer_sms(options.sms)
    torch.manual_seed(0)
    run = PROGRAMS[options.program].prepare()
    for _ in range(2):
        run()
    torch.cuda.synchronize()
    if options.turn:
        wait_for_turn(options.turn)
    torch.cuda.cudart().cudaProfilerStart()
    run()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()


def list_programs(options: argparse.Namespace) -> None:
    print(*(name for name, program in PROGRAMS.items() if program.set in options.sets), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    listing, running = jobs.add_parser("list"), jobs.add_parser("run")
    listing.add_argument("sets", nargs="+", choices=sorted({program.set for program in PROGRAMS.values()}))
    listing.set_defaults(job=list_programs)
    running.add_argument("program", choices=PROGRAMS)
    running.add_argument("--sms", type=int, help="run on this many SMs")
    running.add_argument("--turn", type=Path, help="for measure.py, which starts several programs at once")
    running.set_defaults(job=run_once)
    arguments = parser.parse_args()
    arguments.job(arguments)
