"""--kernels, and its older spellings, for the subcommands in Python. src/workload/filter.h reads them."""

import argparse
from collections.abc import Iterable

from warpglass.native_calls import call

# The older spelling, with the abbreviations that it could be given by before there was --kernels.
OLDER_KERNEL_OPTION = ("--kernel", "--kerne", "--kern", "--ker", "--ke", "--k")


class LaunchFilter:
    def __init__(self, value: str | list[str], option: str = "--kernels") -> None:
        self._spelling = option, value
        self.ranges: list[tuple[int, int]]  # the first and the last index of each
        self.names: list[str]
        self.tags: list[str]
        self.ranges, self.names, self.tags = call("filter_items", option, value)

    def takes(self, launches: Iterable[tuple[int, str, str]]) -> list[bool]:
        """For each launch, given as its index, kernel and tag."""
        return list(call("filter_takes", *self._spelling, list(launches)))


def add_kernels_option(parser: "argparse.ArgumentParser | argparse._ArgumentGroup", remark: str = "") -> None:
    parser.add_argument(
        "--kernels",
        default="",
        metavar="FILTER",
        help=f"only these launches: indices from 0, ranges, names or tag:LAYER, between commas{remark}",
    )
