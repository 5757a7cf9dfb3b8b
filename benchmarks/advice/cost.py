#!/usr/bin/env python3
"""Gives the wall time of `sim --advise` as a multiple of a plain `sim`, with a warm and an empty trace cache."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", Path(__file__).parents[2] / "build/release"))
CACHES = {"warm": "4096", "empty": "0"}  # by WARPGLASS_CACHE_MB


def seconds(arguments: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([BUILD / "warpglass", "sim", *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `warpglass sim`.")
    parser.add_argument("inputs", type=Path, nargs="+")
    arguments, options = parser.parse_known_args()
    ratios: dict[str, list[float]] = {cache: [] for cache in CACHES}
    for path in arguments.inputs:
        row = f"{path.name:28}"
        with tempfile.TemporaryDirectory() as folder:
            for cache, mebibytes in CACHES.items():
                environment = os.environ | {"WARPGLASS_CACHE_DIR": folder, "WARPGLASS_CACHE_MB": mebibytes}
                # The first run fills the caches, the system's too.
                plain = min(seconds([str(path), *options], environment) for _ in range(2))
                ratios[cache].append(seconds([str(path), "--advise", *options], environment) / plain)
                row += f"  {cache} {plain:6.2f} s, {ratios[cache][-1]:4.1f} times"
        print(row, flush=True)
    for cache, values in ratios.items():
        print(f"{cache}: median {statistics.median(values):.1f}, most {max(values):.1f}")


if __name__ == "__main__":
    main()
