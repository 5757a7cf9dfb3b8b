"""Removes one barrier, wait or fence at a time from a snapshot's machine code, and asks `warpglass check`."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

LISTING = "code.sass.zst"
NOTHING = "MOV RZ, RZ"  # a NOP may be __syncwarp()
INSTRUCTION = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(@\S+ )?([^;]*?)\s*;")
KINDS = {
    "block barrier": r"BAR\.SYNC",
    "cluster barrier": r"UCGABAR_WAIT",
    "warpgroup barrier": r"WARPGROUP\.WAIT",
    "mbarrier wait": r"SYNCS\.PHASECHK",
    "copy wait": r"DEPBAR\.LE SB0",
    "WGMMA wait": r"WARPGROUP\.DEPBAR",
    "WGMMA fence": r"WARPGROUP\.ARRIVE",
    "proxy fence": r"FENCE\.VIEW\.ASYNC",
    "memory fence": r"MEMBAR",
}


@dataclass(frozen=True)
class Mutant:
    kind: str
    offset: int
    removed: str
    replacement: str

    def applied_to(self, listing: str, replacement: str | None = None) -> str:
        def edit(match: re.Match[str]) -> str:
            is_chosen = int(match[1], 16) == self.offset
            return f"/*{match[1]}*/ {match[2] or ''}{replacement or self.replacement} ;" if is_chosen else match[0]

        return INSTRUCTION.sub(edit, listing)


def is_part_of_another(kind: str, texts: list[str], index: int) -> bool:
    """One statement of PTX can be several instructions, and gives one mutant."""

    def is_soon_followed_by(start: str | tuple[str, ...], reach: int) -> bool:
        return any(text.startswith(start) for text in texts[index + 1 : index + 1 + reach])

    if kind == "memory fence":
        return is_soon_followed_by(("FENCE.VIEW", "UCGABAR_ARV", "MEMBAR"), 8)
    if kind == "proxy fence":
        return is_soon_followed_by("SYNCS.EXCH", 16)
    if kind == "WGMMA fence":
        return is_soon_followed_by("WARPGROUP.WAIT", 4)
    if kind == "mbarrier wait":
        operands = texts[index].partition(",")[2]
        is_tried_earlier = any("PHASECHK" in text and text.endswith(operands) for text in texts[:index])
        return is_tried_earlier and is_soon_followed_by("BRA", 2) and loops_back(texts, index)
    return False


def loops_back(texts: list[str], index: int) -> bool:
    targets = [int(text.split()[-1], 16) // 16 for text in texts[index + 1 : index + 3] if text.startswith("BRA")]
    return index - 3 <= targets[0] <= index


def mutants_of(listing: str) -> Iterator[Mutant]:
    texts = [match[3] for match in INSTRUCTION.finditer(listing)]
    for index, text in enumerate(texts):
        for kind, start in KINDS.items():
            if re.match(start, text) and not is_part_of_another(kind, texts, index):
                always_true = f"PLOP3.LUT {text.partition(' ')[2].partition(',')[0]}, PT, PT, PT, PT, 0x80, 0x0"
                yield Mutant(kind, index * 16, text, always_true if kind == "mbarrier wait" else NOTHING)


class Subject:
    """A snapshot folder, of which `blocks` are checked."""

    def __init__(self, warpglass: Path, folder: Path, blocks: int = 4) -> None:
        self._warpglass, self._folder, self._blocks = warpglass, folder.resolve(), blocks
        self.listing = subprocess.check_output(["zstd", "-dc", folder / LISTING], text=True)
        self.findings = self._check(self.listing)

    def verdict_on(self, mutant: Mutant) -> str:
        """ "error" or "warning" for a new finding; "deadlock" if it is the only one; or "not run", or "silent"."""
        new = self._check(mutant.applied_to(self.listing)) - self.findings
        severities = {severity if kind != "fault" else "deadlock" for severity, kind, _ in new}
        if verdict := next((one for one in ("error", "deadlock", "warning") if one in severities), None):
            return verdict
        return "silent" if self._check(mutant.applied_to(self.listing, "BPT.TRAP 0x1")) - self.findings else "not run"

    def gives_the_gpus_output(self, mutant: Mutant) -> bool:
        """Also under the shaken schedule."""
        with self._launch_with(mutant.applied_to(self.listing)) as launch:
            commands = [[self._warpglass, "emulate", launch, "--schedule", order] for order in ("standard", "shaken")]
            return all(": exact" in subprocess.run(one, capture_output=True, text=True).stdout for one in commands)

    @contextmanager
    def _launch_with(self, listing: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            for file in self._folder.iterdir():
                if file.name != LISTING:
                    Path(folder, file.name).symlink_to(file)
            subprocess.run(["zstd", "-qo", Path(folder, LISTING)], input=listing, text=True, check=True)
            yield Path(folder)

    def _check(self, listing: str) -> set[tuple[str, str, frozenset[int]]]:
        with self._launch_with(listing) as launch, tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "findings.json")
            command = [self._warpglass, "check", launch, "--blocks", str(self._blocks), "--json", output]
            done = subprocess.run(command, capture_output=True, text=True)
            assert not done.stderr, done.stderr
            found = json.loads(output.read_text())["findings"]
        return {(one["severity"], one["kind"], frozenset(each["offset"] for each in one["accesses"])) for one in found}
