"""The one input buffer that all cases read: pools of edge and random values for each type."""

import numpy as np

THREADS = 4096
COLUMNS = 3
MATRIX_WARPS = 16
TAME_WARPS = 8  # the matrices of the first warps hold ordinary values only

FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52), "e4m3": (4, 3), "e5m2": (5, 2)}

# This generator's stream is the same in every version of NumPy.
_random = np.random.RandomState(90)


def _bits(count, width):
    return np.frombuffer(_random.bytes(8 * count), np.uint64) >> np.uint64(64 - width)


def _below(count, limit):
    return _bits(count, 32) % np.uint64(limit)


def _mix(*choices):
    return np.choose(_below(len(choices[0]), len(choices)).astype(int), choices)


def _short_bits(count, width):
    """Values that end in a run of zeros, which makes ties."""
    dropped = _below(count, width + 1)
    return _bits(count, width) >> dropped << dropped


def _floats(kind, count, lowest, highest, fraction=_bits):
    exponent_bits, fraction_bits = FORMATS[kind]
    bias = 2 ** (exponent_bits - 1) - 1
    first, last = max(lowest + bias, 0), min(highest + bias, 2 * bias)
    head = _bits(count, 1) << np.uint64(exponent_bits) | _below(count, last - first + 1) + np.uint64(first)
    return head << np.uint64(fraction_bits) | fraction(count, fraction_bits)


def _float_edges(kind):
    exponent_bits, fraction_bits = FORMATS[kind]
    unit, half = 1 << fraction_bits, 1 << fraction_bits - 1
    one, infinity = (2 ** (exponent_bits - 1) - 1) * unit, (2**exponent_bits - 1) * unit
    edges = [0, 1, unit - 1, unit, unit + 1, one - unit, one - 1, one, one + 1, one + half, one + unit + half // 2]
    edges += [infinity - 1, infinity, infinity + 1, infinity + half + 1, infinity + unit - 1]
    return edges + [edge | unit << exponent_bits for edge in edges]


def _integer_edges(width):
    edges = [0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF, 0x80008000]
    edges += [2**24 + 1, 2 ** (width - 1) - 1, 2 ** (width - 1), 2 ** (width - 1) + 1, 2**32 - 1 - width // 64 * 2**31]
    return edges + [2**width - below for below in (1, 2, 32, 128, 129, 0x8001)]


def _random_scalars(kind, count):
    if kind in ("i32", "i64"):
        width = int(kind[1:])
        narrow = _bits(count, width) >> _below(count, width)
        negative = ~narrow & np.uint64(2**width - 1)
        return _mix(_bits(count, width), _short_bits(count, width), narrow, negative, _below(count, 40))
    ranges = [(-2, 2), (-12, 12), (-28, 17), (7, 66), (-152, -122), (120, 129), (-1023, 1023)]
    if kind == "f16":
        ranges = [(-2, 2), (-15, -10), (-15, 15)]
    return _mix(*(_floats(kind, count, *span, fraction) for span in ranges for fraction in (_bits, _short_bits)))


def _scalar_pool(kind):
    """Three columns. The first rows hold every pair of edges."""
    edges = np.array(_float_edges(kind) if kind in FORMATS else _integer_edges(int(kind[1:])), np.uint64)
    pairs = [np.repeat(edges, 32), np.tile(edges, 32), edges[_below(1024, 32).astype(int)]]
    columns = np.array([np.concatenate([head, _random_scalars(kind, THREADS - 1024)]) for head in pairs])
    if kind in ("f16", "bf16"):
        columns |= np.roll(columns, 517, axis=1) << np.uint64(16)
    return columns.astype(np.uint64 if kind.endswith("64") else np.uint32)


def _matrix_pool(kind):
    """128 bytes a thread. Later warps get wide ranges, denormals, many zeros, huge values, and a few edges."""
    width = 1 + sum(FORMATS[kind])
    count, bias = 32 * 1024 // width, 2 ** (FORMATS[kind][0] - 1) - 1
    warps = [_floats(kind, count, -3, 2) for _ in range(TAME_WARPS)]
    warps += [_floats(kind, count, -20, 7), _floats(kind, count, -bias, 2 - bias)]
    warps += [_floats(kind, count, -bias // 2 - 6, -bias // 2 + 2), _floats(kind, count, bias // 2 - 3, bias // 2 + 1)]
    for zeros in (4, 16):
        values = _mix(_floats(kind, count, -bias, 1 - bias), _floats(kind, count, -4, 8))
        warps.append(np.where(_below(count, zeros) == 0, values, _bits(count, 1) << np.uint64(width - 1)))
    edges = np.array(_float_edges(kind), np.uint64)
    for rarity in (16, 64):
        chosen = edges[_below(count, 32).astype(int)]
        warps.append(np.where(_below(count, rarity) == 0, chosen, _floats(kind, count, -3, 2)))
    return np.array(warps).astype(f"u{width // 8}")


def _metadata_pool(nibbles):
    chosen = np.array(nibbles, np.uint8)[_below(8 * 32 * MATRIX_WARPS, len(nibbles)).astype(int)]
    return chosen[::2] | chosen[1::2] << 4


POOLS = {kind: _scalar_pool(kind) for kind in ("i32", "i64", "f32", "f64", "f16", "bf16")}
POOLS |= {f"matrix {kind}": _matrix_pool(kind) for kind in FORMATS}
POOLS["matrix bits"] = _bits(1024 * MATRIX_WARPS, 32).astype(np.uint32)
POOLS["two of four"] = _metadata_pool([0x4, 0x8, 0x9, 0xC, 0xD, 0xE])
POOLS["one of two"] = _metadata_pool([0x4, 0xE])
POOLS["ramp"] = np.arange(1, 2**15 + 1, dtype=np.uint16)

INPUT = b"".join(pool.tobytes() for pool in POOLS.values())
OFFSETS = dict(zip(POOLS, np.cumsum([0] + [pool.nbytes for pool in POOLS.values()]).tolist(), strict=False))
