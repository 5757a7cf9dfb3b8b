// How fast blocks start and follow each other, and what a launch costs by itself.
#include <algorithm>
#include <map>

#include "device.cuh"
#include "probe.h"

namespace {

__global__ void nothing() {}
__global__ void one_store(uint32_t* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
__global__ void one_load(uint32_t* out) { out[1024] = out[0] + 1; }

__global__ void with_local_memory(uint32_t* out, int index) {
  volatile uint32_t local[64];
  if (index < 0) return;
  local[index] = 1;
  *out = local[index / 2];
}

__global__ void with_many_registers(float* data) {
  if (!data) return;
  float x[100];
  for (int i = 0; i < 100; ++i) x[i] = static_cast<volatile float*>(data)[i];
  for (int i = 0; i < 100; ++i) static_cast<volatile float*>(data)[99 - i] = x[i];
}

struct Life {
  uint32_t sm, start, end, start_ns;
};

// Warps note their times early and then idle, so that their stores are done when they leave.
__global__ void record_life(uint32_t cycles, Life* out) {
  const uint32_t start = now(), start_ns = now_ns(), end = start + cycles;
  if (threadIdx.x % 32 == 0) out[(blockIdx.x * blockDim.x + threadIdx.x) / 32] = {sm_id(), start, end, start_ns};
  if (threadIdx.x >= 32) return;
  while (int(now() - end) < 0) {
  }
}

void report_lives(const std::string& name, Shape shape, int resident) {
  const int warps = shape.threads / 32;
  shape.blocks = sm_count() * resident * 4;
  run(record_life, shape, 20000, reinterpret_cast<Life*>(results()));
  run_profiled(name, record_life, shape, 20000, reinterpret_cast<Life*>(results()));
  const Samples words = read_results(size_t(shape.blocks) * warps * 4);
  const auto field = [&](int block, int warp, int index) {
    return uint32_t(words[(block * warps + warp) * 4 + index]);
  };
  std::map<int, Samples> starts;
  std::map<int, uint32_t> origin;
  Samples ramp, spread, handover, spacing;
  for (int block = 0; block < shape.blocks; ++block) {
    const int sm = field(block, 0, 0);
    starts[sm].push_back(int(field(block, 0, 1) - origin.emplace(sm, field(block, 0, 1)).first->second));
    spread.push_back(int(field(block, warps - 1, 1) - field(block, 0, 1)));
    if (block < sm_count() * resident) ramp.push_back(int(field(block, 0, 3) - field(0, 0, 3)));
  }
  for (auto& [sm, times] : starts) {
    std::sort(times.begin(), times.end());
    for (int i = 1; i < int(times.size()); ++i) {
      if (i < resident) spacing.push_back(times[i] - times[i - 1]);
      if (i >= resident) handover.push_back(times[i] - times[i - resident] - 20000);
    }
  }
  report(name + ".first_wave_start_ns", percentiles(ramp));
  report(name + ".first_wave_spacing_on_sm", percentiles(spacing));
  report(name + ".first_to_last_warp", percentiles(spread));
  report(name + ".exit_to_successor", percentiles(handover));
}

const Probe lives("blocks", [] {
  report_lives("threads_32", {0, 32}, 32);
  report_lives("threads_128", {0, 128}, 16);
  report_lives("threads_256", {0, 256}, 8);
  report_lives("threads_1024", {0, 1024}, 2);
  report_lives("threads_32_whole_sm", {0, 32, kWholeSm}, 1);
  report_lives("threads_384_whole_sm", {0, 384, kWholeSm}, 1);
  report_lives("threads_384_whole_sm_cluster_2", {0, 384, kWholeSm, 2}, 1);
});

template <class Kernel, class... Arguments>
void report_block_interval(const std::string& name, Shape shape, Kernel kernel, Arguments... arguments) {
  shape.blocks = 1 << 18;
  run(kernel, shape, arguments...);
  report(name + ".thousand_blocks_ns",
         nanoseconds_of([&] { enqueue(kernel, shape, arguments...); }) * 1000 / shape.blocks);
}

template <class Work>
void report_gap(const std::string& name, Work launch) {
  constexpr int kLaunches = 200;
  const auto train = [&] {
    for (int i = 0; i < kLaunches; ++i) launch(i);
  };
  train();
  report(name + ".stream_ns", nanoseconds_of(train) / kLaunches);
  const auto replay = as_graph(train);
  replay();
  report(name + ".graph_ns", nanoseconds_of(replay) / kLaunches);
}

const Probe rates("launch", [] {
  for (const int threads : {32, 64, 128, 256, 512, 1024}) {
    report_block_interval(label("threads", threads), {0, threads}, nothing);
    if (threads <= 512)
      report_block_interval(label("many_registers_threads", threads), {0, threads}, with_many_registers, nullptr);
  }
  for (const size_t kib : {4, 16, 48, 100, 200})
    report_block_interval(label("shared_kib", kib), {0, 128, kib * KiB}, nothing);
  for (const int cluster : {2, 8}) report_block_interval(label("cluster", cluster), {0, 128, 0, cluster}, nothing);
  report_gap("empty", [](int) { enqueue(nothing, {}); });
  report_gap("empty_wave", [](int) { enqueue(nothing, {sm_count(), 256}); });
  report_gap("store_wave", [](int) { enqueue(one_store, {sm_count(), 256}, results()); });
  report_gap("spin_20000", [](int) {
    enqueue(record_life, {sm_count(), 32}, 20000, reinterpret_cast<Life*>(results()));
  });
  report_gap("changing_carveout", [](int i) {
    if (i % 2) return enqueue(nothing, {sm_count(), 256, kWholeSm});
    enqueue(one_store, {sm_count(), 256}, results());
  });
});

// These only launch: the readings are Nsight Compute's.
const Probe fixed_cost("fixed_cost", [] {
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto named = [&](const char* name) { return label(name, repeat); };
    run_profiled(named("empty"), nothing, {});
    run_profiled(named("wave"), nothing, {sm_count(), 256});
    run_profiled(named("full_wave"), nothing, {sm_count() * 8, 256});
    run_profiled(named("shared_48_kib"), nothing, {sm_count(), 256, 48 * KiB});
    run_profiled(named("shared_200_kib"), nothing, {sm_count(), 256, kWholeSm});
    run_profiled(named("cluster"), nothing, {sm_count(), 256, kWholeSm, 2});
    run_profiled(named("local_memory"), with_local_memory, {sm_count(), 256}, results(), -1);
    run_profiled(named("one_store"), one_store, {}, results());
    run_profiled(named("load_then_store"), one_load, {}, results());
    run_profiled(named("wave_of_stores"), one_store, {sm_count() * 2, 1024}, results());
  }
});

const Probe late_cost("late_cost", [] {
  for (int launch = 0; launch < 21; ++launch) run_profiled(label("empty", launch), nothing, {});
});

}  // namespace
