"""python -m differential STEP FOLDER [FAMILY...], from the tests folder."""

import argparse
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .build import all_families, build
from .compare import ANSWERS, differences, zstd
from .gpu import Gpu


def compare(warpglass, record):
    family = json.loads(record.read_text())
    messages = differences(warpglass, family, record.with_suffix(".output").read_bytes())
    print(f"{family['name']}: {len(messages)} of {len(family['cases'])} cases differ", *messages, sep="\n  ")
    return bool(messages)


def main():
    parser = argparse.ArgumentParser(prog="differential")
    parser.add_argument("step", choices=["build", "record", "compare", "keep"])
    parser.add_argument("folder", type=Path, help="holds the kernels and the GPU's whole output")
    parser.add_argument("families", nargs="*", help="default: all")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--warpglass", default=Path(__file__).resolve().parents[2] / "build/release/warpglass")
    options = parser.parse_args()
    chosen = [family for family in all_families() if not options.families or family.name in options.families]
    records = [options.folder / f"{family.name}.json" for family in chosen]
    if not chosen:
        parser.error("there is no such family")

    if options.step == "build":
        options.folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(options.jobs) as pool:
            print(*pool.map(lambda family: build(family, options.folder), chosen), sep="\n")
    elif options.step == "record" and len(chosen) == 1:
        Gpu().record(records[0])
    elif options.step == "record":  # a process each, since a fault spoils its context
        commands = [[sys.executable, "-m", "differential", "record", options.folder, each.name] for each in chosen]
        with ThreadPoolExecutor(options.jobs) as pool:
            return any(list(pool.map(subprocess.call, commands)))
    elif options.step == "compare":
        return any([compare(options.warpglass, record) for record in records])
    else:
        for record in records:
            if "gpu" not in json.loads(record.read_text()):
                parser.error(f"{record} has no answers yet")
            (ANSWERS / f"{record.name}.zst").write_bytes(zstd(record.read_bytes(), "-19"))
    return False


sys.exit(main())
