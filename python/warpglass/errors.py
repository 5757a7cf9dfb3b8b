"""Errors that are the user's to fix."""


class InputError(Exception):
    """Bad input or usage. The message names the cause; a command exits with status 2."""


class ArgumentError(InputError, TypeError):
    """A launch has too many or too few arguments, or one that does not suit its parameter."""


class CompileError(InputError):
    """A kernel did not compile, or there is no compiler. The message holds the compiler's own."""


class KernelError(Exception):
    """A kernel could not run to its end. The message names the block, the warp and the instruction."""


def plain_message(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"this needs the Python package '{error.name}'; install it with pip"
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
