"""Runs a subcommand that the `warpglass` executable handed over."""

import importlib
import sys

from warpglass.console import tolerant_stderr, tolerant_stdout
from warpglass.errors import InputError, plain_message
from warpglass.tables import printable


def _run(name: str, arguments: list[str]) -> int:
    try:
        with tolerant_stdout():
            status: int = importlib.import_module(f"warpglass.commands.{name}").main(arguments)
        return status
    except ModuleNotFoundError as error:
        message = f"`{name}` needs the Python package '{error.name}'; install it with pip"
    except (InputError, OSError) as error:
        message = plain_message(error)
    except MemoryError:
        message = f"`{name}` needs more memory for its input than this process can have"
    except KeyboardInterrupt:
        return 130
    print("warpglass:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return 2


def main(arguments: list[str]) -> int:
    if not arguments:
        print("Run the `warpglass` command; `warpglass --help` lists what it does.", file=sys.stderr)
        return 2
    with tolerant_stderr():
        return _run(arguments[0], arguments[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
