// What a launch finds of those before and beside it: its parameters and code, and far copies of rewritten lines.
#include "topology.h"
#include "train.cuh"

namespace {

constexpr int kTouches = 4, kReadings = 2 * kTouches + 1, kBlocks = 16, kDepth = 6;

struct Table {
  uint32_t words[kTouches * 64 + 64];
};

template <int kInstructions>
DEVICE void fill(float& x) {
#pragma unroll
  for (int i = 0; i < kInstructions; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
}

// Times first touches of four lines of parameters, four jumps over 4 KiB of code each, and a load.
template <int kCopy>
__global__ void first_touches(uint32_t* out, const __grid_constant__ Table table) {
  float x = __uint_as_float(now() + kCopy);
  const bool never = sm_id() == 9999;
#pragma unroll
  for (int i = 0; i < kTouches; ++i) {
    store_shared(shared_base() + 4 * i, now());
    asm volatile("fma.rn.f32 %0, %0, %1, %0;" : "+f"(x) : "f"(__uint_as_float(table.words[64 * i + 32])));
  }
#pragma unroll
  for (int i = 0; i < kTouches; ++i) {
    store_shared(shared_base() + 4 * (kTouches + i), now());
    if (never) fill<256>(x);
  }
  store_shared(shared_base() + 8 * kTouches, now());
  store_shared(shared_base() + 1024, __ldcg(out + kBlocks * kReadings));
  store_shared(shared_base() + 4 * kReadings, now());
  spin(3000 + 500 * kCopy);
#pragma unroll 1
  for (int i = 0; i < kReadings; ++i)
    out[blockIdx.x * kReadings + i] = x == 1 ? 0 : shared_words[i + 1] - shared_words[i];
}

// A further branch may hold one kernel that runs all the while.
void report_touches(size_t width, bool beside_long_kernel) {
  constexpr size_t kStride = (kBlocks + 1) * kReadings;
  void (*const copies[])(uint32_t*, Table) = {first_touches<0>, first_touches<1>, first_touches<2>};
  const Work work = [&] {
    fork_and_join(width + beside_long_kernel, [&](size_t on) {
      if (on == width) return enqueue_spin(on, {}, 80'000);
      for (size_t i = 0; i < kDepth; ++i)
        enqueue(copies[(on + i) % 3], {.blocks = kBlocks, .threads = 1, .shared = 4 * KiB, .stream = stream(on)},
                results() + (on * kDepth + i) * kStride, Table{});
    });
  };
  for (const bool in_graph : {false, true}) {
    const std::string name =
        label("width", width) + (beside_long_kernel ? "_and_long_kernel" : "") + (in_graph ? ".graph" : ".stream");
    report(name + "_ns", typical_nanoseconds_of(in_graph ? as_graph(work) : work));
    const Samples all = read_results(width * kDepth * kStride);
    Samples sums(kReadings);
    for (size_t launch = 0; launch < width * kDepth; ++launch) {
      for (size_t i = 0; launch % kDepth != 0 && i < kBlocks * kReadings; ++i)
        sums[i % kReadings] += all[launch * kStride + i];
    }
    for (double& sum : sums) sum = int(sum / (width * (kDepth - 1) * kBlocks));
    report(name + ".touches", sums);
  }
}

__global__ void increment(uint32_t* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }

// What one more kernel adds to each branch of a graph. After an eviction, its parameters come from DRAM.
void report_branches(size_t width) {
  for (const bool is_cold : {false, true}) {
    const auto time_at = [&](int depth) {
      const Work graph = as_graph([&] {
        enqueue_spin(0, {}, 0);
        fork_and_join(width, [&](size_t on) {
          const Shape shape = {.blocks = 64, .threads = 128, .stream = stream(on)};
          times(depth, [&] { enqueue(increment, shape, reinterpret_cast<uint32_t*>(arena() + on * MiB)); })();
        });
        enqueue_spin(0, {}, 0);
      });
      Samples samples;
      for (int repeat = 0; repeat < 7; ++repeat) {
        if (is_cold) evict_l2();
        samples.push_back(nanoseconds_of(graph));
      }
      return median(samples);
    };
    report(label("increment.width", width) + (is_cold ? ".cold_ns" : ".warm_ns"), (time_at(12) - time_at(4)) / 8);
  }
}

enum class Watched { parameter, constant_operand, code, l1_line };
constexpr int kLooks = 14;

// Times the same thing now and then: what is slow has left its cache.
template <Watched kWhat>
__global__ void watch(uint32_t* out, const __grid_constant__ Table table) {
  float x = 0;
  store_shared(shared_base() + 512, 0);
#pragma unroll(kWhat == Watched::constant_operand ? kLooks : 1)
  for (int look = 0; look < kLooks; ++look) {
    spin(2500);
    const uint32_t zero = load_shared(shared_base() + 512), before = now();
    if (kWhat == Watched::parameter) x += table.words[zero];
    if (kWhat == Watched::constant_operand)
      asm volatile("fma.rn.f32 %0, %0, %1, %0;" : "+f"(x) : "f"(__uint_as_float(table.words[look])));
    if (kWhat == Watched::code) {
      if (zero) fill<256>(x);
      store_shared(shared_base() + 520, 0);
      if (load_shared(shared_base() + 512)) fill<256>(x);
    }
    if (kWhat == Watched::l1_line) x += __ldca(out + 1024 + zero);
    store_shared(shared_base() + 516, __float_as_uint(x));
    store_shared(shared_base() + 4 * look, now() - before);
  }
#pragma unroll 1
  for (int look = 0; look < kLooks; ++look) out[look] = shared_words[look];
}

template <Watched kWhat>
void report_disturbance(const std::string& name) {
  const Work work = [&] {
    enqueue_spin(0, {}, 0);
    fork_and_join(2, [&](size_t on) {
      if (on == 0) return enqueue(watch<kWhat>, {.blocks = 1, .threads = 1, .shared = KiB}, results(), Table{});
      times(5, [&] { enqueue_spin(1, {.shared = KiB}, 6000); })();
    });
  };
  for (const bool in_graph : {false, true}) {
    typical_nanoseconds_of(in_graph ? as_graph(work) : work);
    report(name + (in_graph ? ".graph" : ".stream"), read_results(kLooks));
  }
}

__global__ void note_sm(uint32_t* out) {
  out[blockIdx.x] = sm_id();
  spin(10'000);
}

// The SMs of each block of two launches in a row.
void report_placement(int blocks) {
  const Work work = [&] {
    for (int i = 0; i < 2; ++i) enqueue(note_sm, {.blocks = blocks, .threads = 128}, results() + i * blocks);
  };
  typical_nanoseconds_of(work);
  report(label("placement.blocks", blocks), read_results(2 * blocks));
}

// The first warps trigger at once, and all of them run on for a while.
__global__ void trigger_in_some_warps(uint32_t warps, Stamp* stamp) {
  const uint32_t start = now_ns();
  if (threadIdx.x == 0) *stamp = {start, start, start};
  if (threadIdx.x / 32 < warps) asm volatile("griddepcontrol.launch_dependents;");
  spin(20'000);
}

void report_trigger(uint32_t warps) {
  report_stamps(label("trigger_in_warps", warps), 2, [&] {
    enqueue(trigger_in_some_warps, {.threads = 128}, warps, stamps());
    enqueue(stamped, {.is_dependent = true}, 0, 0, Trigger::none, stamps() + 1);
  });
}

constexpr int kLines = 2000;

// One SM reads or writes a word of each line. The memory holds zeros.
__global__ void visit_lines(uint32_t* data, uint32_t sm, bool writes, uint32_t* out) {
  if (sm_id() != sm) return;
  const uint32_t start = now();
  for (int line = 0; line < kLines; ++line) {
    if (writes) *data = 0;
    data += 32 + (writes ? 0 : __ldcg(data));
  }
  *out = data != nullptr ? (now() - start) / kLines : 0;
}

void report_far_copies() {
  const auto visit = [](int sm, bool writes) {
    run(visit_lines, {sm_count(), 1, kWholeSm}, reinterpret_cast<uint32_t*>(arena()), sm, writes, results());
    return read_results(1)[0];
  };
  const int reader = partition_sms(true)[0];
  visit(reader, false);
  report("read_again", visit(reader, false));
  visit(partition_sms(true)[1], true);
  report("read_after_own_partition_wrote", visit(reader, false));
  visit(partition_sms(false)[0], true);
  report("read_after_other_partition_wrote", visit(reader, false));
}

const Probe probe("carry_over", [] {
  for (const size_t width : {1, 2, 4, 8}) {
    report_touches(width, false);
    report_branches(width);
  }
  report_touches(1, true);
  report_disturbance<Watched::parameter>("beside_launches.parameter");
  report_disturbance<Watched::constant_operand>("beside_launches.operand");
  report_disturbance<Watched::code>("beside_launches.code");
  report_disturbance<Watched::l1_line>("beside_launches.l1");
  for (const int blocks : {16, 64, 128, 528, 1500}) report_placement(blocks);
  for (const uint32_t warps : {1, 4}) report_trigger(warps);
  report_far_copies();
});

}  // namespace
