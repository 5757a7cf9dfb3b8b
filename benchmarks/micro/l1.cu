// The load/store unit: shared memory and L1 hits. An interval here is between instructions of the whole SM.
#include "loop.cuh"

namespace {

enum Kind { kSharedLoad, kSharedStore, kSharedAtomic, kGlobalLoad };

// Lane l accesses the byte at l / repeat % wrap * stride.
struct Lanes {
  uint32_t stride, repeat = 1, wrap = 32;
};

// Memory holds zeros, so adding what a load returns to its address makes a chain and changes nothing.
template <Kind kind, int bytes>
DEVICE uint32_t touch(uint32_t offset, const char* global) {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  const uint32_t at = shared_base() + offset;
  if (kind == kSharedLoad && bytes == 4) a = load_shared(at);
  if (kind == kSharedLoad && bytes == 8)
    asm volatile("ld.volatile.shared.v2.u32 {%0,%1}, [%2];" : "=r"(a), "=r"(b) : "r"(at));
  if (kind == kSharedLoad && bytes == 16)
    asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
  if (kind == kSharedStore && bytes == 4) store_shared(at, 0);
  if (kind == kSharedStore && bytes == 16) asm volatile("st.volatile.shared.v4.u32 [%0], {%0,%0,%0,%0};" ::"r"(at));
  if (kind == kSharedAtomic && bytes == 4) asm volatile("atom.shared.add.u32 %0, [%1], %1;" : "=r"(a) : "r"(at));
  if (kind == kSharedAtomic && bytes == 1) asm volatile("red.shared.add.u32 [%0], 1;" ::"r"(at));
  if (kind == kGlobalLoad && bytes == 4)
    asm volatile("ld.relaxed.cta.global.u32 %0, [%1];" : "=r"(a) : "l"(global + offset));
  if (kind == kGlobalLoad && bytes == 16)
    asm volatile("ld.relaxed.cta.global.v4.u32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "l"(global + offset));
  return kind == kGlobalLoad ? a ^ b ^ c ^ d : a;
}

template <Kind kind, int bytes, bool chained>
__global__ void __launch_bounds__(1024) access_loop(Lanes lanes, const char* global, uint32_t* out) {
  for (uint32_t i = threadIdx.x; i < 8192; i += blockDim.x) shared_words[i] = 0;
  uint32_t offset = threadIdx.x % 32 / lanes.repeat % lanes.wrap * lanes.stride, sum = 0;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    __syncthreads();
    const uint32_t start = now();
#pragma unroll 1
    for (int round = 0; round < 64; ++round) {
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const uint32_t value = touch<kind, bytes>(offset, global);
        if (chained)
          offset ^= value;
        else
          sum ^= value;
      }
    }
    __syncthreads();
    out[0] = now() - start;
  }
  out[1] = sum + offset;
}

template <Kind kind, int bytes, bool chained>
double access_cycles(Lanes lanes, int warps) {
  run(access_loop<kind, bytes, chained>, {1, 32 * warps, 32 * KiB}, lanes, arena(), results());
  return read_results(1)[0] / (512 * warps);
}

template <Kind kind, int bytes>
void report_access(const std::string& name, Lanes lanes) {
  if constexpr (kind == kSharedLoad) report(name + ".chained", access_cycles<kind, bytes, true>(lanes, 1));
  report(name + ".warp_interval", access_cycles<kind, bytes, false>(lanes, 1));
  report(name + ".interval", access_cycles<kind, bytes, false>(lanes, 32));
}

// Each lane's pointer points at itself, so nothing but the load is in the chain.
__global__ void chase_in_l1(void** pointers, uint32_t lane_stride, uint32_t* out) {
  void** at = pointers + threadIdx.x * lane_stride / sizeof(void*);
  *at = at;
#pragma unroll 1
  for (int pass = 0; pass < 2; ++pass) {
    const uint32_t start = now();
#pragma unroll
    for (int i = 0; i < 256; ++i) asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at)::"memory");
    out[0] = now() - start;
  }
  *at = nullptr;
}

void chases() {
  for (const uint32_t stride : {0, 8, 16, 32, 136}) {
    run(chase_in_l1, {}, reinterpret_cast<void**>(arena()), stride, results());
    report(label("global_chase_stride", stride), read_results(1)[0] / 256);
  }
  report_step("matrix_load_x4",
              STEP(asm volatile("{.reg .b32 b, c, d; ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,b,c,d}, [%0];}"
                                : "+r"(c.word))));
  report_step("shared_chase", STEP(c.word = load_shared(c.word)));
}

const Probe probe("l1", [] {
  for (const uint32_t stride : {0, 4, 8, 16, 128}) {
    report_access<kSharedLoad, 4>(label("shared_load_4_stride", stride), {stride});
    report_access<kSharedAtomic, 4>(label("shared_atomic_stride", stride), {stride});
    report_access<kSharedAtomic, 1>(label("shared_increment_stride", stride), {stride});
  }
  for (const uint32_t repeat : {1, 2, 4, 8, 32}) {
    report_access<kSharedLoad, 8>(label("shared_load_8_neighbours_sharing", repeat), {8, repeat});
    report_access<kSharedLoad, 16>(label("shared_load_16_neighbours_sharing", repeat), {16, repeat});
  }
  for (const uint32_t wrap : {2, 4, 8, 16}) {
    report_access<kSharedLoad, 8>(label("shared_load_8_period", wrap), {8, 1, wrap});
    report_access<kSharedLoad, 16>(label("shared_load_16_period", wrap), {16, 1, wrap});
  }
  report_access<kSharedStore, 4>("shared_store_4", {4});
  report_access<kSharedStore, 16>("shared_store_16", {16});
  for (const uint32_t stride : {0, 4, 8, 16, 32, 64, 128, 132, 256, 516, 1024}) {
    report_access<kGlobalLoad, 4>(label("global_load_4_stride", stride), {stride});
  }
  for (const uint32_t stride : {0, 16, 32, 144})
    report_access<kGlobalLoad, 16>(label("global_load_16_stride", stride), {stride});
  chases();
});

}  // namespace
