#!/usr/bin/env python3
"""Sets the energy model against a board, on the kernels of kernels.py.

score.py capture FOLDER   on the GPU: a lean capture of them all
score.py measure FOLDER   on the GPU: the board's watts under each
score.py compare FOLDER   anywhere: `sim --sustained` of each, and the errors; further options go to `sim`
"""

import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "python"))

from warpglass.calibration.power_readings import loaded_board, run_with_power  # noqa: E402

WARPGLASS = Path(os.environ.get("WARPGLASS", ROOT / "build/release/warpglass"))
KERNELS = [sys.executable, str(Path(__file__).with_name("kernels.py"))]


def capture(folder: Path) -> None:
    command = [WARPGLASS, "capture", "--lean", "--profiler-range", "-o", folder / "capture"]
    subprocess.run([*command, "--", *KERNELS, "launch"], check=True)


def measure(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    output, boards = run_with_power(WARPGLASS, *KERNELS, "repeat")
    board = loaded_board(boards)
    rows = [row | asdict(board.between(row["start"], row["end"])) for row in map(json.loads, output.splitlines())]
    (folder / "measured.json").write_text(json.dumps(rows, indent=1))


def compare(folder: Path, options: list[str]) -> None:
    def simulate(row: dict[str, Any]) -> Any:
        results = folder / f"{row['name']}.json"
        command = [WARPGLASS, "sim", folder / "capture", "--kernels", f"tag:{row['name']}", "--sustained"]
        rest = ["--launch-mode", "graph", "--no-reuse", "--threads", "1", "--json", results, *options]
        subprocess.run([*command, *rest], check=True, stdout=subprocess.DEVNULL)
        return json.loads(results.read_text())["total"]

    rows = json.loads((folder / "measured.json").read_text())
    errors: dict[str, list[float]] = {"zeros": [], "random": []}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for row, total in zip(rows, pool.map(simulate, rows), strict=True):
            error = total["power_w"] / row["watts"] - 1
            errors[row["name"].rpartition(".")[2]].append(error)
            print(
                f"{row['name']:30}{row['watts']:5.0f} W {error:+7.1%}"
                f"{row['ns'] / 1e3:9.1f} us {total['time_ns'] / row['ns'] - 1:+7.1%}",
                flush=True,
            )
    for values, own in errors.items():
        print(f"{len(own)} kernels on {values}: {statistics.mean(map(abs, own)):.1%}, worst {max(own, key=abs):+.1%}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["capture", folder]:
            capture(Path(folder))
        case ["measure", folder]:
            measure(Path(folder))
        case ["compare", folder, *options]:
            compare(Path(folder), options)
        case _:
            sys.exit(__doc__)
