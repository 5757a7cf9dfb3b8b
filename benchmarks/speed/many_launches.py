#!/usr/bin/env python3
"""Checks that the time of `warpglass sim` grows no faster than the number of launches, on one thread.

Each run is of a capture of one-block launches that all differ, so that each adds a trace to a cache that starts empty.
The exit status is 1 if ten times the launches take more than twelve times as long.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAXPY = ROOT / "tests" / "data" / "launches" / "saxpy_small"
PAGE_BYTES = 4096
LAUNCHES_PER_FRAME = 1000


def zstd(data: bytes, option: str) -> bytes:
    return subprocess.run(["zstd", "-cq", option], input=data, capture_output=True, check=True).stdout


def write_capture(folder: Path, launches: int) -> None:
    launch = json.loads((SAXPY / "launch.json").read_text())
    launch |= {"grid": [1, 1, 1], "regions": [region | {"bytes": PAGE_BYTES} for region in launch["regions"]]}
    code = zstd((SAXPY / "code.sass.zst").read_bytes(), "-d")
    common = {
        "check": "exact",
        "code": [[0, len(code), 1]],
        "before": [[len(code), PAGE_BYTES, 2]],
        "after": [[len(code), PAGE_BYTES, 1]],
    }
    stream = bytearray(code + bytes(PAGE_BYTES))
    packed_bytes = 0
    folder.mkdir()
    with (folder / "pages.zst").open("wb") as pages, (folder / "launches.jsonl").open("w") as index:
        print(json.dumps({"capture": 1, "gpu": "NVIDIA H100 80GB HBM3"}), file=index)
        for first in range(0, launches, LAUNCHES_PER_FRAME):
            lines = []
            for number in range(first + 1, min(first + LAUNCHES_PER_FRAME, launches) + 1):
                kernel = f"saxpy_{number}"
                description = json.dumps(launch | {"kernel": kernel}).encode()
                place = [len(stream), len(description), 1]
                lines.append(common | {"launch": number, "kernel": kernel, "frames": [], "description": [place]})
                stream += description
            frame = bytes(stream[packed_bytes:])
            packed = zstd(frame, f"--stream-size={len(frame)}")
            pages.write(packed)
            packed_bytes = len(stream)
            lines[0]["frames"] = [[len(packed), len(frame)]]
            index.writelines(json.dumps(line) + "\n" for line in lines)


def measure(binary: Path, launches: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        capture, cache = Path(name) / "capture", Path(name) / "cache"
        write_capture(capture, launches)
        start = time.perf_counter()
        subprocess.run(
            [binary.resolve(), "sim", capture, "--threads", "1", "--json", Path(name) / "results.json"],
            stdout=subprocess.DEVNULL,
            env=os.environ | {"WARPGLASS_CACHE_DIR": str(cache)},
            check=True,
        )
        seconds = time.perf_counter() - start
        print(f"{launches:7,} launches {seconds:7.2f} s {len(list(cache.rglob('*.wgtrace'))):7,} traces in the cache")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "release" / "warpglass")
    parser.add_argument("--launches", type=int, default=2000, help="of the shorter run")
    options = parser.parse_args()
    short, long = (measure(options.binary, factor * options.launches) for factor in (1, 10))
    print(f"ten times the launches: {long / short:.1f} times the time")
    return 0 if long <= 12 * short else 1


if __name__ == "__main__":
    sys.exit(main())
