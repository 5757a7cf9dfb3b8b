// Latency and issue interval of each arithmetic pipe, the order of issue, and branches.
#include "loop.cuh"

#define ON_WORD(text) STEP(asm volatile(text : "+r"(c.word) : "r"(c.other)))
#define ON_REAL(text) STEP(asm volatile(text : "+f"(c.real)))
#define MMA(text)                                                                        \
  STEP(asm volatile(text                                                                 \
                    : "+f"(c.sums[0]), "+f"(c.sums[1]), "+f"(c.sums[2]), "+f"(c.sums[3]) \
                    : "r"(c.fragment[0]), "r"(c.fragment[1]), "r"(c.fragment[2]), "r"(c.fragment[3])))

namespace {

void arithmetic() {
  report_step("fp32", ON_REAL("fma.rn.f32 %0, %0, 0f3f800001, %0;"));
  report_step("multiply", ON_WORD("mad.lo.u32 %0, %0, %0, %1;"));
  report_step("multiply_high", ON_WORD("mul.hi.u32 %0, %0, %1;"));
  report_step("alu", ON_WORD("shf.l.wrap.b32 %0, %0, %1, 3;"));
  report_step("half", ON_WORD("fma.rn.f16x2 %0, %0, %1, %0;"));
  report_step("half_max", STEP(asm volatile("max.xorsign.abs.f16x2 %0, %0, %1;" : "+r"(c.word) : "r"(c.other))));
  report_step("fp64", STEP(asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(c.wide))));
  report_step("exp2", ON_REAL("ex2.approx.ftz.f32 %0, %0;"));
  report_step("reciprocal_root", ON_REAL("rsqrt.approx.ftz.f32 %0, %0;"));
  report_step("population", ON_WORD("popc.b32 %0, %0;"));
  report_step("float_to_int", ON_WORD("cvt.rzi.s32.f32 %0, %0;"));
  report_step("int_to_float", ON_WORD("cvt.rn.f32.s32 %0, %0;"));
  report_step("int_to_float_rounding_up", ON_WORD("cvt.rp.f32.s32 %0, %0;"));
  report_step("pack_bf16", ON_WORD("cvt.rn.bf16x2.f32 %0, %0, %1;"));
  report_step("round_fp64", STEP(asm volatile("cvt.rni.f64.f64 %0, %0;" : "+d"(c.wide))));
  report_step("widen_and_narrow", ON_REAL("{.reg .f64 d; cvt.f64.f32 d, %0; cvt.rz.ftz.f32.f64 %0, d;}"));
  report_step("shuffle", ON_WORD("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;"));
  report_step("warp_sum", STEP(c.word = __reduce_add_sync(~0u, c.word ^ c.other)));
  report_step("special_register", ON_WORD("{.reg .u32 t; mov.u32 t, %%warpid; shf.l.wrap.b32 %0, %0, t, t;}"));
}

// One instruction beside three that need another pipe: what passes four cycles is lost to the register file.
template <class Step>
struct WithThreeAdds {
  Step step;
  DEVICE void operator()(Chain& c) const {
    step(c);
    for (int i = 0; i < 3; ++i) asm volatile("add.f32 %0, %0, 0f3f800001;" : "+f"(c.sums[i]));
  }
};

template <class Step>
void beside_three(const std::string& name, Step step) {
  report(name + ".beside_three_adds", step_cycles<8>(16, WithThreeAdds<Step>{step}) / 4);
}

void mixes() {
  beside_three("multiply", ON_WORD("mad.lo.u32 %0, %0, %0, %1;"));
  beside_three("multiply_high", ON_WORD("mul.hi.u32 %0, %0, %1;"));
  beside_three("shuffle", ON_WORD("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;"));
}

DEVICE void mma_and_three_shifts(Chain& c) {
  mma_bf16(c.sums, {c.fragment[0], c.fragment[1], c.fragment[2], c.fragment[3]}, c.fragment[0], c.fragment[1]);
  for (int i = 0; i < 3; ++i) asm volatile("shf.l.wrap.b32 %0, %0, %1, 3;" : "+r"(c.word) : "r"(c.other));
}

void matrix() {
  // Either pipe alone would take six cycles.
  report("mma_beside_three_shifts", step_cycles<8>(16, STEP(mma_and_three_shifts(c))) / 4);
  report_step(
      "mma_f16_k16",
      MMA("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};"));
  report_step("mma_f16_k8",
              MMA("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"));
  report_step(
      "mma_tf32_k8",
      MMA("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%4,%5}, {%0,%1,%2,%3};"));
}

void control() {
  // Four warps on each sub-core compete for one pipe; those that the scheduler prefers finish first.
  report("finish_order_fp32", step_cycles_by_warp<8>(16, ON_REAL("fma.rn.f32 %0, %0, 0f3f800001, %0;")));
  report("finish_order_alu", step_cycles_by_warp<8>(16, ON_WORD("shf.l.wrap.b32 %0, %0, %1, 3;")));
  report("finish_order_exp2", step_cycles_by_warp<8>(16, ON_REAL("ex2.approx.ftz.f32 %0, %0;")));
}

// The same loop takes its back edge `turns - 1` times, so the difference of two runs is the cost of whole turns.
template <bool divergent>
__global__ void branch_loop(int turns, uint32_t* out) {
  float x = now();
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    const uint32_t start = now();
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
      if (divergent && (threadIdx.x + turn) % 2) {
#pragma unroll
        for (int i = 0; i < 16; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
      }
      asm volatile("add.f32 %0, %0, %0;" : "+f"(x));
    }
    out[0] = now() - start;
  }
  out[1] = x;
}

template <bool divergent>
double turn_cycles(int warps) {
  run(branch_loop<divergent>, {1, 32 * warps}, 1100, results());
  const double longer = read_results(1)[0];
  run(branch_loop<divergent>, {1, 32 * warps}, 100, results());
  return (longer - read_results(1)[0]) / 1000;
}

const Probe probe("pipes", [] {
  arithmetic();
  mixes();
  matrix();
  control();
  for (const int warps : {1, 32}) {
    report(label("loop_turn_warps", warps), turn_cycles<false>(warps));
    report(label("divergent_turn_warps", warps), turn_cycles<true>(warps));
  }
});

}  // namespace
