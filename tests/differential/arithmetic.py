"""Cases for what each thread computes on its own. Spellings that ptxas refuses are dropped when building."""

from .family import Case, Family, scalars

ROUND = "<.rn|.rz|.rm|.rp>"
TO_INTEGER = "<.rni|.rzi|.rmi|.rpi>"
COMPARE = "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>"
BOTH = "selp.b32 t, 1, 0, p; selp.b32 u, 2, 0, q; or.b32 d, t, u"
ODD_THREAD = "and.b32 x, %i, 1; setp.ne.u32 q, x, 0"
CARRY = "addc.u32 u, 0, 0; mov.b64 d, {t, u}"
INTEGERS = {"s8": 16, "u8": 16, "s16": 16, "u16": 16, "s32": 32, "u32": 32, "s64": 64, "u64": 64}
FLOATS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}


def integer_cases():
    cases = scalars(32, "i32", "<abs|neg>.s32", "<popc|clz|brev|cnot>.b32", "bfind<|.shiftamt>.<s|u>32")
    cases += scalars(32, "i64", "<popc|clz>.b64", "bfind<|.shiftamt>.<s|u>64")
    cases += scalars(
        32, "i32 i32", "<add|sub><|.sat>.s32", "<mul|mul24>.<lo|hi>.<s|u>32", "<div|rem|min|max|shr>.<s|u>32",
        "<min|max>.relu.<s32|s16x2>", "<min|max|add>.<s|u>16x2", "<shl|bmsk.clamp|bmsk.wrap>.b32",
        "szext.<clamp|wrap>.<s|u>32", "cvt.pack.sat.<s|u>16.s32",
        f"{ODD_THREAD}; setp.<eq|ne|lt|le|gt|ge>.<and|or|xor>.<s|u>32 p, a, b, q; {BOTH}",
        "shl.b32 t, a, <1|5|31>; <add.s32 d, t, b|sub.s32 d, b, t|sub.s32 d, t, b>",
        "shr.<s|u>32 t, a, <1|27>; <add.s32 d, t, b|sub.s32 d, b, t|sub.s32 d, t, b>",
    )  # fmt: skip
    cases += scalars(
        32, "i32 i32 i32", "<mad|mad24>.<lo|hi>.<s|u>32", "mad.hi.sat.s32", "<sad|bfe>.<s|u>32", "slct.b32.s32",
        "shf.<l|r>.<clamp|wrap>.b32", "prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16>", "bfi.b32 d, a, b, c, 9",
        "dp4a.<s|u>32.<s|u>32", "dp2a.<lo|hi>.<s|u>32.<s|u>32", "cvt.pack.sat.<s|u><8|4|2>.s32.b32",
        "lop3.b32 d, a, b, c, <0x1e|0x96|0xca|0x47>", "vabsdiff<4|2>.<u32.u32.u32|s32.s32.s32><|.add|.sat>",
        "vabsdiff.<u32.u32.u32|s32.s32.s32|u32.s32.s32>.add", "<vadd4|vsub2|vavrg4|vmin4>.s32.s32.s32.sat",
        "<add|sub>.s32 t, a, b; <min|max>.<s32|u32|relu.s32> d, t, c",
        "add.s16x2 t, a, b; <min|max>.<s16x2|relu.s16x2> d, t, c", "add.u16x2 t, a, b; <min|max>.u16x2 d, t, c",
        *(f"{op}.{kind} t, a, b; {op}.{kind} d, t, c" for op in ("min", "max")
          for kind in ("s32", "u32", "s16x2", "u16x2", "relu.s32", "relu.s16x2")),
        "and.b32 t, b, 31; fns.b32 d, a, t, <1|-2>",
    )  # fmt: skip
    cases += scalars(16, "i32:16 i32:16", "<add|mul.hi|div|rem|min|max>.<s|u>16")
    cases += scalars(
        64, "i32 i32 i32", f"<add|sub>.cc.u32 t, a, b; {CARRY}", f"mad.<lo|hi>.cc.<s|u>32 t, a, b, c; {CARRY}",
        f"add.cc.u32 t, a, c; madc.<lo|hi>.cc.<s|u>32 t, a, b, c; {CARRY}",
        f"sub.cc.u32 t, a, c; subc.cc.u32 t, b, c; {CARRY}",
        "mad.lo.cc.u32 t, a, b, c; madc.hi.<s|u>32 u, a, b, c; mov.b64 d, {t, u}",
    )  # fmt: skip
    cases += scalars(64, "i32 i32 i64", "mad.wide.<s|u>32", "cvt.s64.s32 v, a; shl.b64 v, v, 3; <add|sub>.s64 d, c, v")
    cases += scalars(64, "i64", "<abs|neg>.s64", "brev.b64", "div.<s|u>64 d, a, 1000")
    cases += scalars(64, "i64 i32", "shl.b64", "shr.<s|u>64", "bfe.<s|u>64 d, a, b, 13")
    cases += scalars(
        64, "i64 i64 i64", "mad.<lo|hi>.<s|u>64", "<add|sub|div|rem|min|max>.<s|u>64 d, a, b",
        "<add|sub>.s64 v, a, b; <add|sub>.s64 d, v, c",
        "<shl.b64|shr.u64|shr.s64> v, a, <3|35>; <add.s64 d, v, b|sub.s64 d, b, v|sub.s64 d, v, b>",
        "setp.<eq|ne|lt|le|gt|ge>.<s|u>64 p, a, b; selp.b64 d, a, c, p",
    )  # fmt: skip
    return cases


def single_cases():
    cases = scalars(
        32, "f32", "<abs|neg><|.ftz>.f32", f"<rcp|sqrt>{ROUND}.f32", "tanh.approx.f32",
        "<rcp|sqrt|rsqrt|ex2|lg2|sin|cos>.approx<|.ftz>.f32", "<neg|abs>.f32 t, a; <ex2|rsqrt>.approx.ftz.f32 d, t",
        "testp.<finite|infinite|number|normal|subnormal>.f32 p, a; selp.b32 d, 1, 0, p",
    )  # fmt: skip
    cases += scalars(
        32, "f32 f32", f"<add|mul>{ROUND}<|.ftz><|.sat>.f32", f"div{ROUND}.f32", "div.<rn|approx|full>.ftz.f32",
        "div.<approx|full>.f32", "<min|max><|.ftz><|.NaN><|.xorsign.abs>.f32", "copysign.f32",
        f"setp.{COMPARE}<|.ftz>.f32 p, a, b; selp.b32 d, 1, 0, p", "set.<lt|neu><|.ftz>.<f32|u32>.f32",
        f"{ODD_THREAD}; setp.lt.<and|or|xor>.f32 p, a, b, q; {BOTH}",
        "mul.f32 t, a, <0.125|4.0>; mul.f32 d, t, b", "mul.f32 t, a, b; mul.f32 d, t, <0.25|2.0>",
        "<neg|abs>.f32 t, a; <add|mul|min>.f32 d, t, b",
        f"{ODD_THREAD}; <neg|abs><|.ftz>.f32 t, a; selp.f32 d, t, b, q",
    )  # fmt: skip
    return cases + scalars(32, "f32 f32 f32", f"fma{ROUND}<|.ftz><|.sat>.f32", "slct<|.ftz>.f32.f32")


def double_cases():
    cases = scalars(64, "f64", "<abs|neg>.f64", f"<rcp|sqrt>{ROUND}.f64", "<rcp|rsqrt>.approx<|.ftz>.f64")
    cases += scalars(
        64, "f64 f64", f"<add|mul|div>{ROUND}.f64", "<min|max|sub>.f64", "<neg|abs>.f64 v, a; <add|mul>.f64 d, v, b",
        "add.f64 d, a, 1.5", f"setp.{COMPARE}.f64 p, a, b; selp.b64 d, 1, 0, p",
    )  # fmt: skip
    return cases + scalars(64, "f64 f64 f64", f"fma{ROUND}.f64", "neg.f64 v, c; fma.rn.f64 d, a, b, v")


def half_cases(kind):
    cases = []
    for bits, source, name in ((32, kind, f"{kind}x2"), (16, f"{kind}:16", kind)):
        cases += scalars(bits, source, f"<abs|neg><|.ftz>.{name}", f"<ex2|tanh>.approx<|.ftz>.{name}")
        cases += scalars(
            bits, f"{source} {source}", f"<add|sub|mul>.rn<|.ftz><|.sat>.{name}",
            f"<min|max><|.ftz><|.NaN><|.xorsign.abs>.{name}", f"set.<lt|neu><|.ftz>.{name}.{name}",
        )  # fmt: skip
        cases += scalars(
            bits, f"{source} {source} {source}", f"fma.rn<|.ftz|.oob><|.sat|.relu>.{name}",
            *(f"{op}.{name} d, a, b; {op}.{name} d, d, c" for op in ("min", "max", "min.NaN", "max.NaN")),
        )  # fmt: skip
    pair = f"{kind}x2"
    cases += scalars(
        32, f"{kind} {kind} {kind}", f"set.{COMPARE}.u32.{pair} d, a, b", f"mov.b32 t, 0xc1003800; mul.{pair} d, a, t",
        f"<neg|abs>.{pair} t, a; fma.rn.{pair} d, t, b, c", f"mov.b32 t, 0x7ff77ff7; fma.rn.oob.{pair} d, t, b, c",
        f"mov.b32 {{l, h}}, b; mov.b32 t, {{<l|h>, <l|h>}}; fma.rn.{pair} d, a, t, c",
        f"mov.b32 {{l, h}}, b; neg.{kind} h, h; mov.b32 t, {{l, h}}; fma.rn.{pair} d, a, t, c",
        *(f"and.b32 t, {x}, 0x80008000; or.b32 t, t, 0x7ff77ff7; fma.rn.oob<|.relu>.{pair} d, {operands}"
          for x, operands in (("a", "t, b, c"), ("b", "a, t, c"), ("c", "a, b, t"))),
    )  # fmt: skip
    for compare in ("lt", "geu", "eq.ftz"):
        cases += scalars(32, f"{kind} {kind}", f"setp.{compare}.{pair} p|q, a, b; {BOTH}")
        cases += scalars(32, f"{kind}:16 {kind}:16", f"setp.{compare}.{kind} p|q, a, b; {BOTH}")
    return cases


def conversion_cases():
    cases = []
    for source, source_bits in FLOATS.items():
        pool = f"{source}:{source_bits}"
        for target, bits in FLOATS.items():
            modes = f"<|{TO_INTEGER[1:]}" if target == source else f"<|{ROUND[1:]}"
            cases += scalars(bits, pool, f"cvt{modes}<|.ftz><|.sat>.{target}.{source}")
        for target, bits in INTEGERS.items():
            cases += scalars(bits, pool, f"cvt{TO_INTEGER}.{target}.{source}", f"cvt.rpi.ftz.{target}.{source}")
    for source, source_bits in INTEGERS.items():
        pool = "i64" if source_bits == 64 else f"i32:{source_bits}"
        for target, bits in FLOATS.items():
            cases += scalars(bits, pool, f"cvt{ROUND}.{target}.{source}")
        for target, bits in INTEGERS.items():
            cases += scalars(bits, pool, f"cvt.sat.{target}.{source}")
    return cases


def packing_cases():
    cases = scalars(32, "f32 f32", "cvt.<rn|rz><|.relu><|.satfinite>.<f16x2|bf16x2>.f32")
    cases += scalars(32, "f32", "cvt.<rna|rn|rz><|.relu><|.satfinite>.tf32.f32")
    cases += scalars(16, "f32 f32", "cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f32")
    cases += scalars(16, "f16", "cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f16x2")
    cases += scalars(32, "i32:16", "cvt.rn<|.relu>.f16x2.<e4m3x2|e5m2x2>")
    cases += scalars(
        32, "f32 f32 f32",
        "cvt.rn.satfinite.e4m3x2.f32 l, a, b; cvt.rn.satfinite.e4m3x2.f32 h, b, c; mov.b32 d, {l, h}",
        *(f"cvt.{mode}.s32.f32 t, a; cvt.{mode}.s32.f32 u, b; cvt.pack.sat.<s|u>8.s32.b32 d, t, u, c"
          for mode in ("rni", "rzi")),
        "cvt.rni.s32.f32 t, a; max.s32 t, t, 0; cvt.rni.s32.f32 u, b; max.s32 u, u, 0; "
        "cvt.pack.sat.s8.s32.b32 d, t, u, c",
    )  # fmt: skip
    cases += scalars(32, "i32", "shr.u32 t, a, <8|16|24>; cvt.rn.f32.<s8|u8|s16|u16> d, t")
    cases += scalars(32, "i32", "mov.b32 {l, h}, a; cvt.rn.f16x2.e4m3x2 d, h")
    return cases + scalars(32, "f16", "mov.b32 {l, h}, a; cvt.<f32|rni.s32>.<f16|bf16> d, h")


def sweep_cases(step):
    """Each thread hashes a function's results over its share of the 2^32 inputs."""
    functions = [f"{name}.approx.ftz.f32 y, x" for name in ("rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos")]
    functions += ["tanh.approx.f32 y, x"]
    high_word = "mov.b64 w, {{0, x}}; {}.approx.ftz.f64 w, w; mov.b64 {{_, y}}, w"
    functions += [high_word.format("rcp"), high_word.format("rsqrt")]
    if step > 1:  # these have only 2^16 inputs
        halves = ("ex2.approx.f16x2", "ex2.approx.ftz.bf16x2", "tanh.approx.f16x2", "tanh.approx.bf16x2")
        functions += [f"{name} y, x" for name in halves]
    loop = """.reg .b32 x, y, n, hash; .reg .b64 w; .reg .pred p; shl.b32 x, %i, 20; mov.b32 hash, 0; mov.b32 n, {};
        again: .pragma "nounroll"; {}; mad.lo.u32 hash, hash, 0x9e3779b1, y; add.u32 x, x, {}; sub.u32 n, n, 1;
        setp.ne.u32 p, n, 0; @p bra.uni again; st.global.b32 [%out8], hash;"""
    return [Case(function, loop.format(-(-(2**20) // step), function, step)) for function in functions]


def families():
    return [
        Family("integer", integer_cases()),
        Family("single", single_cases()),
        Family("double", double_cases()),
        Family("f16", half_cases("f16")),
        Family("bf16", half_cases("bf16")),
        Family("conversion", conversion_cases()),
        Family("packing", packing_cases()),
        Family("special_sampled", sweep_cases(4099)),
        Family("special_exhaustive", sweep_cases(1), slow=True),
    ]
