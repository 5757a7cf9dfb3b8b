"""Errors that are the user's to fix."""


class InputError(Exception):
    """Bad input or usage. The message names the cause; a command exits with status 2."""
