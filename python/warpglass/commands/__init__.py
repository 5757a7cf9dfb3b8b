"""The subcommands written in Python: one module each, with `main(arguments: list[str]) -> int`."""
