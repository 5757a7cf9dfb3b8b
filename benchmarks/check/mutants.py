"""Counts the mutants that `warpglass check` catches in snapshots of real kernels; see docs/check.md."""

import argparse
import csv
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from mutation import Subject, mutants_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warpglass", type=Path)
    parser.add_argument("snapshots", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    table = csv.writer(sys.stdout)
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for folder in arguments.snapshots:
            subject = Subject(arguments.warpglass, folder)
            mutants = list(mutants_of(subject.listing))
            for mutant, verdict in zip(mutants, pool.map(subject.verdict_on, mutants), strict=True):
                table.writerow([folder, mutant.kind, f"{mutant.offset:#06x}", mutant.removed, verdict])
                totals[verdict] += 1
            sys.stdout.flush()
    print(dict(totals), file=sys.stderr)


if __name__ == "__main__":
    main()
