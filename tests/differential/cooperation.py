"""Cases in which lanes meet: warp-wide instructions, barriers that reduce, atomics, and copies into shared memory."""

from .family import Family, expand, scalar, scalars
from .operands import OFFSETS

# Only the lanes of the mask go on, and each of them knows it as x.
MASKS = [
    "mov.b32 x, -1",
    "mov.b32 x, 0x5ad3f08e; mov.b32 t, %lanemask_eq; and.b32 t, t, x; setp.eq.u32 p, t, 0; @p ret",
    "and.b32 t, %i, 16; shl.b32 x, 0xffff, t",
]
SHARED_SLOT = "and.b32 x, %i, 127; mad.lo.u32 x, x, 16, %smem"
ATOMICS = [
    (32, "i32", "<add|min|max>.<s|u>32"), (32, "i32", "<inc|dec>.u32"), (32, "i32", "<and|or|xor|exch>.b32"),
    (64, "i64", "<min|max>.<s|u>64"), (64, "i64", "<add.u|and.b|or.b|xor.b|exch.b>64"),
    (32, "f32", "add.f32"), (64, "f64", "add.f64"), (32, "f16", "add.noftz.f16x2"), (32, "bf16", "add.noftz.bf16x2"),
    (16, "f16:16", "add.noftz.f16"), (16, "bf16:16", "add.noftz.bf16"),
]  # fmt: skip


def warp_cases():
    cases = scalars(
        32, "i32 i32 i32", "shfl.sync.<up|down|bfly|idx>.b32 d, a, b, <c|31|0|0x181f|0x1800>, -1",
        "movmatrix.sync.aligned.m8n8.trans.b16 d, a",
        "mov.b32 d, %<laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge|dynamic_smem_size>",
        "mov.b32 d, %<cluster_ctarank|cluster_nctarank|clusterid.x|nclusterid.x|cluster_ctaid.x|total_smem_size>",
        "setp.lt.s32 p, a, b; bar.red.popc.u32 d, 1, p",
        "setp.ne.s32 p, a, 1; bar.red.<and|or>.pred q, 0, p; selp.b32 d, 1, 0, q",
    )  # fmt: skip
    for mode in ("up", "down", "bfly", "idx"):
        cases.append(scalar(f"shfl.sync.{mode}.b32 t|p, a, b, c, -1; selp.b32 d, t, 5, p", 32, "i32", "i32", "i32"))
    for mask in MASKS:
        cases += scalars(
            32, "i32 i32 i64", f"{mask}; redux.sync.<add.s|add.u|min.s|min.u|max.s|max.u|and.b|or.b|xor.b>32 d, b, x",
            f"{mask}; match.<any|all>.sync.<b32 d, a|b64 d, c>, x",
            f"{mask}; setp.lt.s32 p, a, b; vote.sync.ballot.b32 d, p, x",
            f"{mask}; setp.lt.s32 p, a, b; vote.sync.<any|all|uni>.pred q, p, x; selp.b32 d, 1, 0, q",
        )  # fmt: skip
        cases.append(scalar(f"{mask}; match.all.sync.b32 t|p, a, x; selp.b32 d, t, 5, p", 32, "i32"))
        cases.append(scalar(f"{mask}; elect.sync t|p, x; selp.b32 u, 256, 0, p; or.b32 d, t, u", 32))
    return cases


def atomic_cases():
    """Each thread has a cell of its own, which starts as a; the result mixes the old and new values."""
    places = {
        ".global": ("mov.b64 v, %out8", "v"),
        ".shared": (SHARED_SLOT, "x"),
        "": (f"{SHARED_SLOT}; cvt.u64.u32 v, x; cvta.shared.u64 v, v; and.b32 x, %i, 1; setp.eq.u32 p, x, 0;"
             "selp.b64 v, v, %out8, p", "v"),
    }  # fmt: skip
    cases = []
    for space, (setup, cell) in places.items():
        forms = [(bits, pool, name, "b") for bits, pool, pattern in ATOMICS for name in expand(pattern)]
        forms += [(32, "i32", "cas.b32", "b, c"), (64, "i64", "cas.b64", "b, c"), (16, "i32:16", "cas.b16", "b, c")]
        for bits, pool, name, values in forms:
            start = f"{setup}; st.volatile{space}.b{bits} [{cell}], a"
            finish = f"ld.volatile{space}.b{bits} d, [{cell}]"
            mix = f"xor.b{bits} c, c, a; xor.b{bits} d, d, c"
            cases.append(
                scalar(f"{start}; atom{space}.{name} c, [{cell}], {values}; {finish}; {mix}", bits, *[pool] * 3)
            )
            if space == ".global":
                cases.append(scalar(f"{start}; red{space}.{name} [{cell}], b; {finish}", bits, pool, pool))
    vectors = {"f32": "add.v2.f32", "f16": "<add|min|max>.noftz.v2.f16x2", "bf16": "<add|min|max>.noftz.v2.bf16x2"}
    for pool, pattern in vectors.items():
        cases += scalars(
            64, f"{pool} {pool} {pool}", "st.volatile.global.v2.b32 [%out8], {a, c};"
            f"red.global.{pattern} [%out8], {{b, a}}; ld.volatile.global.b64 d, [%out8]",
        )  # fmt: skip
    return cases


def copy_cases():
    source = f"mad.wide.u32 v, %i, 16, %in; add.u64 v, v, {OFFSETS['ramp']}; {SHARED_SLOT}"
    fill = "st.shared.v2.b64 [x], {-1, -1}"
    fold = "ld.shared.v2.b64 {v, w}, [x]; mad.lo.u64 d, v, 3, w"
    cases = []
    for size, policy in ((4, "ca"), (8, "ca"), (16, "ca"), (16, "cg")):
        copy = f"rem.u32 t, %i, {size + 1}; cp.async.{policy}.shared.global [x], [v], {size}, t; cp.async.wait_all"
        cases.append(scalar(f"{source}; {fill}; {copy}; {fold}", 64))
    for increment, count in ((".noinc", 2), ("", 1)):
        arrive = f"""add.u32 u, x, 2048; mbarrier.init.shared.b64 [u], {count}; cp.async.cg.shared.global [x], [v], 16;
            cp.async.mbarrier.arrive{increment}.shared.b64 [u]; mbarrier.arrive.shared.b64 w, [u];
            again: mbarrier.test_wait.shared.b64 p, [u], w; @!p bra again"""
        cases.append(scalar(f"{source}; {' '.join(arrive.split())}; {fold}", 64))
    return cases + scalars(
        32, "i32", f"{SHARED_SLOT}; cvt.u64.u32 v, x; cvta.shared.u64 v, v; setp.lt.s32 p, a, 0; selp.b64 v, v, %in, p;"
        "isspacep.<global|shared|local|shared::cluster> q, v; selp.b32 d, 1, 0, q",
        "ld.global<|.nc|.cs|.lu|.cv|.L1::evict_last|.L2::256B>.<s8|u16|s16> d, [%in4+2]",
    )  # fmt: skip


def families():
    return [
        Family("warp", warp_cases(), shared_bytes=4096),
        Family("atomic", atomic_cases(), shared_bytes=4096),
        Family("copy", copy_cases(), shared_bytes=4096),
    ]
