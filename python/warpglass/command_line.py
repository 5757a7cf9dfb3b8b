"""Option parsing for the subcommands written in Python, with the same one-line errors as the others."""

import argparse
import difflib
from typing import NoReturn

from warpglass.errors import InputError

_UNKNOWN = "unrecognized arguments: "


class CommandParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        words = message.removeprefix(_UNKNOWN).split() if message.startswith(_UNKNOWN) else []
        if unknown := next((word.partition("=")[0] for word in words if word.startswith("-")), None):
            shown = [name for name, each in self._option_string_actions.items() if each.help != argparse.SUPPRESS]
            nearest = difflib.get_close_matches(unknown, shown, 1)
            raise InputError(f"unknown option '{unknown}'" + (f"; did you mean '{nearest[0]}'?" if nearest else ""))
        raise InputError(f"{message} (see `{self.prog} --help`)")
