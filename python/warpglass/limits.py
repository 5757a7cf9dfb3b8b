"""Bounds on inputs, the same as those of src/base/limits.h. docs/robustness.md lists them."""

from warpglass.errors import InputError

MOST_PIECE_BYTES = 512 << 20  # of anything that is held whole
DEEPEST_NESTING = 64
LARGEST_FIGURE = 1e100  # so that sums and products of figures stay finite


def require_piece(size: int, source: object) -> None:
    if size > MOST_PIECE_BYTES:
        raise InputError(f"{source} is too large: it holds a piece of more than {MOST_PIECE_BYTES >> 20} MiB")
