"""Runs a subcommand that the `warpglass` executable handed over."""

import importlib
import sys

from warpglass.errors import InputError


def main(arguments: list[str]) -> int:
    if not arguments:
        print("Run the `warpglass` command; `warpglass --help` lists what it does.", file=sys.stderr)
        return 2
    name = arguments[0]
    try:
        status: int = importlib.import_module(f"warpglass.commands.{name}").main(arguments[1:])
    except ModuleNotFoundError as error:
        print(f"warpglass: `{name}` needs the Python package '{error.name}'; install it with pip", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        plain = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"warpglass: {plain}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
