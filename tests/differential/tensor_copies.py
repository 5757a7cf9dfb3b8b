"""Cases for TMA: swizzles, bounds, fill, element steps, im2col, stores and reductions."""

import math

from .family import Case, Family, expand
from .operands import OFFSETS

TILE_BYTES = 8192
# The driver's number for each type, and its size.
TYPES = {"u8": (0, 1), "u16": (1, 2), "u32": (2, 4), "s32": (3, 4), "u64": (4, 8), "s64": (5, 8), "f16": (6, 2)}
TYPES |= {"f32": (7, 4), "f64": (8, 8), "bf16": (9, 2), "f32.ftz": (10, 4), "tf32": (11, 4), "tf32.ftz": (12, 4)}
START = ".reg .b32 t, n, bar; .reg .b64 v, w, x; .reg .pred p, leader; setp.eq.u32 leader, %i, 0;"


def each_word(loop, body):
    """Runs `body` over the tile, with x the offset of 8 bytes and t their shared address."""
    return f"""shl.b32 n, %i, 3; {loop}: .pragma "nounroll"; cvt.u64.u32 x, n; add.u32 t, n, %smem; {body}
        add.u32 n, n, 1024; setp.lt.u32 p, n, {TILE_BYTES}; @p bra {loop};"""


def tensor_map(kind, sizes, **fields):
    code, element = TYPES[kind]
    strides = []
    for size in sizes[:-1]:
        strides.append(-(-size * (strides[-1] if strides else element) // 32) * 32)
    return {"type": code, "sizes": sizes, "strides": strides, "steps": [1] * len(sizes), "swizzle": 0} | fields


def pool_for(kind):
    return OFFSETS[{"u": "i32", "s": "i32"}.get(kind[0], kind.split(".")[0].replace("tf32", "f32"))]


def listed(numbers):
    return "{" + ", ".join(map(str, numbers)) + "}"


def load(kind, sizes, at, offsets=None, shared=0, **fields):
    """The wait is bounded, and the tile's last word says whether the expected bytes came."""
    source = OFFSETS["ramp"] if kind[0] == "u" else pool_for(kind)
    described = tensor_map(kind, sizes, input=source, **fields)
    if offsets is None:
        box = described["box"]
        elements = box[0] * math.prod(-(-n // step) for n, step in zip(box[1:], described["steps"][1:], strict=True))
        if described["steps"][0] > 1:
            elements = elements // box[0] * -(-box[0] // described["steps"][0])
    else:
        elements = fields["channels"] * fields["pixels"]
    mode, tail = ("", "") if offsets is None else (".im2col", f", {listed(offsets)}")
    ptx = START + each_word("clear", "st.shared.b64 [t], -1;")
    ptx += f"""add.u32 bar, %smem, {TILE_BYTES}; @leader mbarrier.init.shared.b64 [bar], 1;
        fence.proxy.async; bar.sync 0; @!leader bra copied;
        mbarrier.arrive.expect_tx.shared.b64 _, [bar], {elements * TYPES[kind][1]};
        cp.async.bulk.tensor.{len(sizes)}d.shared::cluster.global{mode}.mbarrier::complete_tx::bytes
            [%smem+{shared}], [%map, {listed(at)}], [bar]{tail};
        mov.b32 n, 0; again: .pragma "nounroll"; mbarrier.try_wait.parity.shared.b64 p, [bar], 0, 100000;
        add.u32 n, n, 1; setp.lt.and.u32 leader, n, 200, !p; @leader bra again;
        selp.b32 t, 1, 0, p; st.shared.b32 [bar+-4], t; copied: bar.sync 0;"""
    ptx += each_word("save", "ld.shared.b64 v, [t]; add.u64 x, x, %out; st.global.b64 [x], v;")
    return Case(f"load {kind} {sizes} at {at} {offsets or ''} +{shared} {fields}", ptx, tensor_map=described)


def outgoing(name, pool, instruction, described=None):
    """The output starts as one column of a pool, and shared memory as the next."""
    fill = f"""add.u64 w, x, %in; ld.global.b64 v, [w+{pool}]; add.u64 x, x, %out; st.global.b64 [x], v;
        ld.global.b64 v, [w+{pool + (32768 if pool == OFFSETS["f64"] else 16384)}]; st.shared.b64 [t], v;"""
    ptx = f"""{START} {each_word("fill", fill)} fence.proxy.async; membar.gl; bar.sync 0; @!leader ret;
        {instruction}; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    return Case(name, ptx, tensor_map=described)


def store(kind, sizes, at, operation=None, **fields):
    verb = "cp.async.bulk" if operation is None else "cp.reduce.async.bulk"
    suffix = "" if operation is None else f".{operation}"
    instruction = f"{verb}.tensor.{len(sizes)}d.global.shared::cta{suffix}.bulk_group [%map, {listed(at)}], [%smem]"
    pool = OFFSETS["ramp"] if operation is None else pool_for(kind)
    name = f"{operation or 'store'} {kind} {sizes} at {at} {fields}"
    return outgoing(name, pool, instruction, tensor_map(kind, sizes, **fields))


def load_cases():
    cases = []
    for swizzle in (0, 32, 64, 128):
        width = swizzle // 2 or 40
        cases += [load("u16", [100, 30], at, box=[width, 20], swizzle=swizzle) for at in ([8, 3], [-8, -2], [88, 20])]
        cases += [
            load("u16", [100, 30], [8, 3], box=[narrow, 9], swizzle=swizzle) for narrow in (8, 24) if narrow < width
        ]
        cases.append(load("u16", [100, 30], [0, 0], shared=384, box=[width, 12], swizzle=swizzle))
    cases.append(load("u8", [1000], [896], box=[256]))
    cases.append(load("u64", [9, 5, 4, 3, 3], [2, -1, 1, 1, 2], box=[8, 3, 2, 3, 2]))
    for kind in ("f16", "bf16", "f32", "f64", "tf32"):
        cases.append(load(kind, [20, 10], [8, 6], box=[16, 8], nan_fill=1))
    cases += [load(kind, [64, 64], [0, 8], box=[64, 30]) for kind in ("tf32", "tf32.ftz", "f32.ftz")]
    return cases + [load("u16", [64, 30, 9], [8, 21, -1], box=[16, 11, 5], steps=[1, 3, 2])]


def im2col_cases():
    cases = []
    for rank in (3, 4, 5):
        spatial = rank - 2
        for step, lower, upper in ((1, -1, -1), (2, -1, 0), (1, 0, -2)):
            corners = {"lower": [lower, 0, -1][:spatial], "upper": [upper, -1, 0][:spatial]}
            cases.append(load(
                "u16", [40, 7, 5, 3][: rank - 1] + [3], [16, 1, 2, 1][: rank - 1] + [1], [2, 1, 0][:spatial],
                channels=32, pixels=48, swizzle=64, steps=[1] + [step] * spatial + [1], **corners,
            ))  # fmt: skip
    return cases


def store_cases():
    cases = [store("u16", [92, 30], [56, 20], box=[s // 2 or 40, 20], swizzle=s) for s in (0, 32, 64, 128)]
    cases.append(store("u16", [64, 30], [8, 2], box=[16, 11], steps=[1, 3]))
    return [*cases, store("tf32", [32, 60], [0, 0], box=[32, 60])]


def reduce_cases():
    cases = []
    operations = {"u32": "<add|min|max|inc|dec|and|or|xor>", "s32": "<min|max>", "u64": "<add|max>", "s64": "min"}
    operations |= {"f16": "<add|min|max>", "bf16": "<add|min|max>", "f32": "add", "f32.ftz": "add", "f64": "add"}
    for kind, pattern in operations.items():
        row = 128 // TYPES[kind][1]
        for operation in expand(pattern):
            cases.append(store(kind, [row, 64], [0, 0], operation, box=[row, 64]))
            bitwise, half_sum = operation in ("and", "or", "xor"), operation == "add" and kind.endswith("f16")
            name = f"{operation}{'.noftz' if half_sum else ''}.{'b32' if bitwise else kind}"
            instruction = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{name} [%out], [%smem], {TILE_BYTES}"
            if kind != "f32.ftz":
                cases.append(outgoing(f"bulk {name}", pool_for(kind), instruction))
    return cases


def families():
    groups = {
        "tma_load": load_cases(),
        "tma_im2col": im2col_cases(),
        "tma_store": store_cases(),
        "tma_reduce": reduce_cases(),
    }
    groups["tma_steps"] = [load("u16", [64, 30], [8, 3], box=[32, 6], steps=[2, 2])]
    return [Family(name, cases, 128, 128, TILE_BYTES, 4 * TILE_BYTES) for name, cases in groups.items()]
