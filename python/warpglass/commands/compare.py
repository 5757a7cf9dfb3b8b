"""Compares two simulated runs, whole and kernel by kernel; or two builds of the simulator on the same work."""

import argparse
import os
import tempfile
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.compare.host import host_tables
from warpglass.compare.pairing import Pairing, Side, pair_kernels, read_side
from warpglass.compare.speed_up import speed_up_tables, summary
from warpglass.compare.totals import incomplete_sides, incomplete_warning
from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.markup import page, tag
from warpglass.outputs import refuse_overwrite, require_writable
from warpglass.results import reading_results
from warpglass.tables import printable


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass compare", description=__doc__)
    parser.add_argument(
        "a", type=Path, metavar="A", help="the baseline: JSON from `sim`, or a folder of it, or a sweep"
    )
    parser.add_argument("b", type=Path, metavar="B", help="what is set against it")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page")
    builds = parser.add_argument_group("where A and B are builds of warpglass (executables or build folders)")
    work = builds.add_mutually_exclusive_group()
    work.add_argument("--study", type=Path, metavar="FILE", help="the study that both run")
    work.add_argument("--input", type=Path, action="append", metavar="INPUT", help="or inputs, each on its default GPU")
    for option, tool in (("--profile-perf", "perf"), ("--profile-mem", "heaptrack")):
        meaning = f"also run the jobs under {tool}, and add the hot spots"
        builds.add_argument(option, dest="profiles", action="append_const", const=tool, default=[], help=meaning)
    options = parser.parse_args(arguments)
    if options.profiles and not (options.study or options.input):
        parser.error("profiles are taken of two builds; name their work with --study or --input")
    return options


def spare_inputs(page_file: Path | None, inputs: list[Path]) -> None:
    """Within an input's folder, only an earlier page may be replaced."""
    refuse_overwrite("--html", page_file, inputs)
    if page_file and page_file.is_file():
        for folder in filter(Path.is_dir, inputs):
            refuse_overwrite("--html", page_file, (file for file in folder.rglob("*") if file.suffix != ".html"))


def run_builds(options: argparse.Namespace) -> tuple[list[Side], bool]:
    from warpglass.compare.builds import prepare, run_build  # PyYAML is needed for this alone

    builds = [prepare(path, options.study, options.input, options.profiles) for path in (options.a, options.b)]
    for study, simulator in builds:
        spare_inputs(options.html, [simulator, *study.files])
    if options.html:
        require_writable(options.html)
    os.environ["WARPGLASS_CACHE_MB"] = "0"  # or one build would find its traces ready
    with tempfile.TemporaryDirectory() as scratch:
        done = [
            run_build(*build, options.profiles, Path(scratch, name)) for name, build in zip("ab", builds, strict=True)
        ]
    return [side for side, _ in done], all(is_whole for _, is_whole in done)


def show(options: argparse.Namespace, pairing: Pairing, are_builds: bool) -> None:
    if not pairing.pairs and not any(first.transfers and second.transfers for first, second in pairing.runs.values()):
        reasons = "".join(f"; {side} is incomplete" for side in incomplete_sides(pairing))
        raise InputError(printable(f"{options.a} and {options.b} have no kernel in common{reasons}"))
    lines = [f"A: {options.a}", f"B: {options.b}", summary(pairing), *filter(None, [incomplete_warning(pairing)])]
    tables = speed_up_tables(pairing, lists_unchanged=not are_builds) + host_tables(pairing, always=are_builds)
    print("\n\n".join(["\n".join(map(printable, lines)), *(table.text() for table in tables)]))
    if options.html:
        head = [tag("p", lines[0]), tag("p", lines[1]), tag("p", lines[2], class_="verdict")]
        head += [tag("p", line, class_="failure") for line in lines[3:]]
        panels = tag("div", *(table.html() for table in tables), class_="panels")
        write_file(options.html, page("B against A", *head, panels))


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    spare_inputs(options.html, [options.a, options.b])
    are_builds = bool(options.study or options.input)
    (a, b), is_whole = run_builds(options) if are_builds else ([read_side(options.a), read_side(options.b)], True)
    with reading_results(f"{options.a} or {options.b}"):
        show(options, pair_kernels(a, b), are_builds)
    return 0 if is_whole else 1
