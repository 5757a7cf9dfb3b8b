"""Counts the mutants that `warpglass check` catches in snapshots of real kernels; see docs/check.md."""

import argparse
import csv
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from mutation import Mutant, Subject, mutants_of


def harmless_mutants() -> dict[tuple[str, int], str]:
    lines = Path(__file__).with_name("harmless.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {(launch, int(offset, 16)): reason for launch, reason, *offsets in rows for offset in offsets}


def judge(subject: Subject, launch: str, mutant: Mutant) -> str:
    verdict = subject.verdict_on(mutant)
    reason = harmless_mutants().get((launch, mutant.offset))
    return (
        f"harmless, {reason}" if verdict == "silent" and reason and subject.gives_the_gpus_output(mutant) else verdict
    )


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
            verdicts = pool.map(partial(judge, subject, "/".join(folder.parts[-2:])), mutants)
            for mutant, verdict in zip(mutants, verdicts, strict=True):
                table.writerow([folder, mutant.kind, f"{mutant.offset:#06x}", mutant.removed, verdict])
                totals[verdict] += 1
            sys.stdout.flush()
    print(dict(totals), file=sys.stderr)


if __name__ == "__main__":
    main()
