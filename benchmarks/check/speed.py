"""Times `warpglass check` beside `warpglass emulate`, on one thread and with their default threads."""

import argparse
import subprocess
import time
from pathlib import Path


def seconds_of(*command: str | Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.stderr:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpglass", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    arguments = parser.parse_args()
    for threads in (["--threads", "1"], []):
        print(f"{'one thread' if threads else 'default threads':32} emulate    check  ratio")
        times = {
            folder.name: [
                seconds_of(arguments.warpglass, command, folder, *threads) for command in ("emulate", "check")
            ]
            for folder in arguments.inputs
        }
        times["total"] = [sum(column) for column in zip(*times.values(), strict=True)]
        for name, (emulating, checking) in times.items():
            print(f"{name:32} {emulating:7.2f} {checking:8.2f} {checking / emulating:6.1f}")


if __name__ == "__main__":
    main()
