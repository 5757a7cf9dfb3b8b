"""A family is one kernel, in which the grid's y picks a case. Each case has its own slice of the output."""

import itertools
import re
from dataclasses import dataclass, field

from .operands import OFFSETS, POOLS, THREADS

SHARED_BYTES = 40 * 1024

# What a case may use: %in and %out, the bases; %i, the thread's index within the case; %in4, %in8 and %out8, the bases
# plus that many bytes a thread; %smem, aligned to 1 KiB; %map, its tensor map.
PROLOGUE = """.version 8.8
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 dynamic[];
.visible .entry cases(.param .u64 input, .param .u64 output, .param .u64 maps, .param .u32 first) {{
.reg .b64 %in, %out, %in4, %in8, %out8, %map; .reg .b32 %i, %case, %smem, %t, %n;
ld.param.u64 %in, [input]; ld.param.u64 %out, [output]; ld.param.u64 %map, [maps]; ld.param.u32 %case, [first];
mov.u32 %t, %ctaid.y; add.u32 %case, %case, %t;
mov.u32 %t, %tid.x; mov.u32 %n, %ctaid.x; mad.lo.u32 %i, %n, {block}, %t; mov.u32 %smem, dynamic;
mad.wide.u32 %out, %case, {case_bytes}, %out; mad.wide.u32 %map, %case, 128, %map;
mad.wide.u32 %in4, %i, 4, %in; mad.wide.u32 %in8, %i, 8, %in; mad.wide.u32 %out8, %i, 8, %out;
targets: .branchtargets {labels};
brx.idx.uni %case, targets;
"""


@dataclass
class Case:
    name: str
    ptx: str
    sources: tuple = ()  # the pools behind a, b and c
    tensor_map: dict | None = None


@dataclass
class Family:
    name: str
    cases: list = field(default_factory=list)
    threads: int = THREADS
    block: int = 128
    case_bytes: int = 8 * THREADS
    shared_bytes: int = 0
    slow: bool = False
    cuda_file: str | None = None  # holds the kernel, instead of the cases' PTX

    def ptx(self):
        """Case i is on line i + 1 after the prologue."""
        labels = ", ".join(f"case{index}" for index in range(len(self.cases)))
        bodies = [f"case{i}: {{ {' '.join(case.ptx.split())} }} ret;\n" for i, case in enumerate(self.cases)]
        return PROLOGUE.format(block=self.block, case_bytes=self.case_bytes, labels=labels) + "".join(bodies) + "}\n"


def expand(pattern):
    """Every spelling of a pattern such as "add<.rn|.rz><|.ftz>"."""
    pieces = re.split(r"<([^<>]*)>", pattern)
    choices = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return ["".join(choice) for choice in itertools.product(*choices)]


def scalar(text, result_bits, *sources):
    """A case that computes d from a, b and c. A source such as "f16:16" is the low bits of its pool's values."""
    ptx = f".reg .b{result_bits} d; .reg .pred p, q; .reg .b16 l, h, m, n; .reg .b32 t, u, x; .reg .b64 v, w;"
    pools = tuple(source.split(":")[0] for source in sources)
    for column, (source, pool) in enumerate(zip(sources, pools, strict=True)):
        size = POOLS[pool].itemsize
        bits, name = source.partition(":")[2] or 8 * size, "abc"[column]
        offset = OFFSETS[pool] + column * THREADS * size
        ptx += f".reg .b{bits} {name}; ld.global.b{bits} {name}, [%in{size}+{offset}];"
    return Case(text, f"{ptx} {text}; st.global.b{result_bits} [%out8], d;", pools)


def scalars(result_bits, sources, *patterns):
    """A pattern with no operands gets "d, a, b, c", as many as there are sources."""
    names = ", ".join(["d", *"abc"[: len(sources.split())]])
    texts = [text if " " in text else f"{text} {names}" for pattern in patterns for text in expand(pattern)]
    return [scalar(text, result_bits, *sources.split()) for text in texts]
