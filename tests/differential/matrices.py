"""Cases for the tensor cores: mma.sync and wgmma in every type, sparse forms, and each shared-memory layout."""

import re

from .family import SHARED_BYTES, Case, Family, expand
from .operands import MATRIX_WARPS, OFFSETS, TAME_WARPS

BITS = {"f64": 64, "f32": 32, "tf32": 32, "s32": 32, "f16": 16, "bf16": 16, "s4": 4, "u4": 4, "b1": 1}
SWIZZLES = {0: 0, 128: 1, 64: 2, 32: 3}

MMA_FORMS = [
    "m16n8k<8|16>.row.col.<f32.f16.f16.f32|f16.f16.f16.f16|f32.bf16.bf16.f32>",
    "m16n8k<4|8>.row.col.f32.tf32.tf32.f32",
    "<m8n8k4|m16n8k4|m16n8k8|m16n8k16>.row.col.f64.f64.f64.f64<|.rz|.rm|.rp>",
    "<m8n8k16|m16n8k16|m16n8k32>.row.col<|.satfinite>.s32.<s8|u8>.<s8|u8>.s32",
    "<m8n8k32|m16n8k64>.row.col.s32.s4.u4.s32",
    "<m8n8k128|m16n8k128|m16n8k256>.row.col.s32.b1.b1.s32.<and|xor>.popc",
    "m16n8k32.row.col.<f32.e4m3.e5m2.f32|f16.e5m2.e4m3.f16>",
]
SPARSE_FORMS = [
    "m16n8k<16|32>.row.col.<f32.f16.f16.f32|f16.f16.f16.f16|f32.bf16.bf16.f32>",
    "m16n8k<8|16>.row.col.f32.tf32.tf32.f32",
    "m16n8k<32|64>.row.col<|.satfinite>.s32.<s8.u8|s8.s8>.s32",
]
WGMMA_TYPES = [
    "k16.<f32|f16>.f16.f16", "k16.f32.bf16.bf16", "k8.f32.tf32.tf32", "k32.<f32|f16>.<e4m3|e5m2>.<e4m3|e5m2>",
    "k32<|.satfinite>.s32.<s8|u8>.<s8|u8>", "k256.s32.b1.b1.and.popc",
]  # fmt: skip


def pool_of(kind):
    return OFFSETS.get(f"matrix {kind.replace('tf32', 'f32')}", OFFSETS["matrix bits"])


def metadata(kind):
    return f".reg .b32 e; ld.global.b32 e, [%in4+{OFFSETS['one of two' if kind == 'tf32' else 'two of four']}];"


def fragment(name, kind, elements, offset):
    """The PTX that loads a thread's elements from its row of a pool, and the list of their registers."""
    width = max(BITS.get(kind, 8), 32)
    names = [f"{name}{index}" for index in range(elements * BITS.get(kind, 8) // width)]
    loads = [f"ld.global.b{width} {n}, [row+{pool_of(kind) + offset + i * width // 8}];" for i, n in enumerate(names)]
    return f".reg .b{width} {', '.join(names)};" + "".join(loads), names


def stores(names, width, thread_bytes):
    lines = [f"st.global.b{width} [row+{index * width // 8}], {name};" for index, name in enumerate(names)]
    return f"mad.wide.u32 row, %i, {thread_bytes}, %out;" + "".join(lines)


def braced(names):
    return "{" + ", ".join(names) + "}"


def types_of(form):
    return re.findall(r"\.(b?f16|t?f32|f64|e\dm\d|[sub]\d+)", form)


def mma_case(form, selector=None):
    m, n, k = map(int, re.match(r"m(\d+)n(\d+)k(\d+)", form).groups())
    result, a_kind, b_kind, _ = types_of(form)
    sparse = selector is not None
    load_a, a = fragment("a", a_kind, m * k // (64 if sparse else 32), 0)
    load_b, b = fragment("b", b_kind, n * k // 32, 64)
    load_c, c = fragment("c", result, m * n // 32, 96)
    ptx = f".reg .b64 row; mad.wide.u32 row, %i, 128, %in; {load_a} {load_b} {load_c}"
    if result == "s32":  # near the limits, so that sums overflow
        ptx += "shr.s32 c0, c0, 15; add.s32 c0, c0, 0x80000000;"
    name = f"mma{'.sp::ordered_metadata' if sparse else ''}.sync.aligned.{form}"
    tail = f", e, {selector}" if sparse else ""
    ptx += f"{metadata(a_kind)} {name} {braced(c)}, {braced(a)}, {braced(b)}, {braced(c)}{tail};"
    return Case(name + tail, ptx + stores(c, 64 if result == "f64" else 32, 32))


def selectors(form):
    """Those that PTX allows. ptxas lets some others through, and the GPU stops at them as illegal instructions."""
    k = int(re.search(r"k(\d+)", form)[1])
    positions = 2 * k if "tf32" in form else k  # a 32-bit element takes the metadata of two 16-bit ones
    return range(64 // positions)


def descriptor(name, start, swizzle, leading, stride, base_offset):
    fields = leading // 16 << 16 | stride // 16 << 32 | base_offset << 49 | SWIZZLES[swizzle] << 62
    return f""".reg .b64 {name}; add.u32 t, %smem, {start}; shr.u32 t, t, 4; and.b32 t, t, 0x3fff;
        cvt.u64.u32 {name}, t; or.b64 {name}, {name}, {fields:#x};"""


def wgmma_case(types, n=16, swizzle=128, transpose=(0, 0), registers=False, warp=0, start=0, **options):
    """A and B are 16 KiB each, copied from the pools from the given warp's matrices on."""
    result, a_kind, b_kind = types_of(types)
    selector, signs = options.get("selector"), options.get("signs", (1, 1))
    layout = (swizzle, options.get("leading", 2048), options.get("stride", 1024), options.get("base_offset", 0))
    ptx = ".reg .b64 row, from; .reg .b32 t, x, y, z, w; mad.wide.u32 row, %i, 128, %in;"
    ptx += f"add.u64 row, row, {warp * 4096};"
    for index, kind in enumerate((a_kind, b_kind)):
        ptx += """mad.wide.u32 from, %i, 16, %in; mad.lo.u32 t, %i, 16, %smem;"""
        for piece in range(8):
            offset = pool_of(kind) + warp * 4096 + (piece + 3 * index) % 8 * 2048
            ptx += f"ld.global.v4.b32 {{x, y, z, w}}, [from+{offset}];"
            ptx += f"st.shared.v4.b32 [t+{index * 16384 + piece * 2048}], {{x, y, z, w}};"
    load_a, a = fragment("a", a_kind, 128 // BITS.get(a_kind, 8), 0)
    load_c, c = fragment("c", result, n // 2, 16)
    ptx += load_a + load_c + metadata(a_kind)
    if result == "s32":
        ptx += "shr.s32 c0, c0, 15; add.s32 c0, c0, 0x80000000;"
    ptx += descriptor("da", start, *layout) + descriptor("db", 16384 + start, *layout)
    operands = [braced(c), braced(a) if registers else "da", "db"]
    if selector is not None:
        operands += ["e", selector]
        types = re.sub(r"\d+", lambda k: str(2 * int(k[0])), types, count=1)
    operands += [options.get("accumulate", 1), *(signs if result != "s32" else ())]
    if BITS.get(a_kind) == 16:
        operands += transpose[1:] if registers else transpose
    name = f"wgmma.mma_async{'' if selector is None else '.sp'}.sync.aligned.m64n{n}{types}"
    ptx += f"""fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned; {name} {", ".join(map(str, operands))};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    settings = dict(swizzle=swizzle, transpose=transpose, registers=registers, warp=warp, start=start, **options)
    return Case(f"{name} " + " ".join(f"{k}={v}" for k, v in settings.items() if v), ptx + stores(c, 32, 4 * len(c)))


def wgmma_families():
    all_types = [types for pattern in WGMMA_TYPES for types in expand(pattern)]
    numerics = [wgmma_case(types, warp=warp) for types in all_types for warp in (0, TAME_WARPS, TAME_WARPS + 4)]
    numerics += [wgmma_case(types, registers=True) for types in all_types]
    half = "k16.f32.f16.f16"
    for signs in ((-1, 1), (1, -1), (-1, -1)):
        numerics += [wgmma_case(half, signs=signs, registers=r, warp=TAME_WARPS + 4) for r in (False, True)]
    numerics.append(wgmma_case(half, accumulate=0))
    layouts, sparse = [], []
    for swizzle in SWIZZLES:
        for transpose in ((0, 0), (0, 1), (1, 0)):
            layouts.append(wgmma_case(half, 32, swizzle, transpose, leading=1024, stride=1536 if not swizzle else 2048))
            layouts.append(wgmma_case(half, 32, swizzle, transpose, start=160, leading=2048, stride=1024))
            sparse.append(wgmma_case(half, 32, swizzle, transpose, selector=0, leading=512, stride=2048))
        layouts.append(wgmma_case(half, 32, swizzle, start=384, base_offset=3))
        layouts += [wgmma_case(types, 32, swizzle) for types in ("k8.f32.tf32.tf32", "k32.s32.s8.s8")]
    for types in (half, "k16.f16.f16.f16", "k8.f32.tf32.tf32", "k32.f32.e4m3.e5m2", "k32.s32.s8.u8"):
        sparse += [wgmma_case(types, selector=s, registers=r) for s in (0, 1) for r in (False, True)]
    groups = {"wgmma_numerics": numerics, "wgmma_layouts": layouts, "wgmma_sparse": sparse}
    return [Family(name, cases, 128, 128, 8192, SHARED_BYTES) for name, cases in groups.items()]


def families():
    dense = [mma_case(form) for pattern in MMA_FORMS for form in expand(pattern)]
    sparse = [mma_case(form, s) for pattern in SPARSE_FORMS for form in expand(pattern) for s in selectors(form)]
    threads = 32 * MATRIX_WARPS
    mma = [Family(name, cases, threads, 128, 32 * threads) for name, cases in (("mma", dense), ("mma_sparse", sparse))]
    return mma + wgmma_families()
