// Repeats each load for a second or more while the profiler reads NVML, or launches each once for a capture.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "power.h"

namespace {

using Clock = std::chrono::steady_clock;  // the profiler's
using Seconds = std::chrono::duration<double>;

constexpr const char* kValueNames[] = {"zeros", "normal", "small", "rectified"};
// The energy counter moves ten times a second, and the governor takes about a second.
constexpr Seconds kSettling(0.35), kWindow(0.75), kSettlingAtLimit(1.4), kWindowAtLimit(1.2);
constexpr int kLaunchesInGraph = 100;

__device__ uint32_t scrambled(uint32_t word) {
  word = (word ^ word >> 16) * 0x7feb352d;
  word = (word ^ word >> 15) * 0x846ca68b;
  return word ^ word >> 16;
}

template <class T>
__global__ void fill_values(T* data, Values values) {
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x, first = scrambled(index + 1), second = scrambled(first);
  const double normal = sqrt(-2 * log((first + 1.0) / 0x1p32)) * cospi(second / 0x1p31);
  data[index] = T(values == Values::zeros    ? 0
                  : values == Values::small  ? first % 17 - 8.0
                  : values == Values::normal ? normal
                                             : max(normal, 0.0));
}

template <class T>
void fill_source(Values values) {
  run(fill_values<T>, {int(kPowerArrayBytes / sizeof(T) / 256), 256}, reinterpret_cast<T*>(arena()), values);
}

// In the order of Element.
constexpr void (*kFills[])(Values) = {fill_source<__nv_bfloat16>, fill_source<__half>, fill_source<float>,
                                      fill_source<double>, fill_source<__nv_fp8_e4m3>};

void enqueue_load(const PowerLoad& load) {
  load.enqueue(reinterpret_cast<uint4*>(arena()), reinterpret_cast<uint4*>(arena() + kPowerArrayBytes));
}

// In a shuffled order, so that the board's warming does not pass for the cost of the later kinds.
template <class Visit>
void for_each_load(Visit visit) {
  PowerLoads loads;
  for (const PowerLoads& kind : {pipe_loads(), memory_loads(), tensor_loads(), program_loads()})
    loads.insert(loads.end(), kind.begin(), kind.end());
  std::shuffle(loads.begin(), loads.end(), std::mt19937(1));
  for (const PowerLoad& load : loads) {
    for (const Values values : load.values) {
      kFills[int(load.element)](values);
      visit(load, values, load.name + '.' + kValueNames[int(values)]);
    }
  }
}

// As text, since a number would lose digits.
void report_window(const std::string& name, Clock::time_point start) {
  const auto text = [](Clock::time_point time) { return std::to_string(time.time_since_epoch().count()); };
  report_text(name + ".window", text(start) + ' ' + text(Clock::now()));
}

void rest(const std::string& name) {
  usleep(1'000'000);
  const Clock::time_point start = Clock::now();
  usleep(1'000'000);
  report_window(name, start);
}

void repeat(const PowerLoad& load, Values values, const std::string& name) {
  alarm(kSecondsPerProbe);
  const Work launches = as_graph([&] {
    for (int launch = 0; launch < kLaunchesInGraph; ++launch) enqueue_load(load);
  });
  const auto replay_for = [&](Seconds length) {
    int count = 0;
    for (const Clock::time_point start = Clock::now(); Clock::now() - start < length;) {
      for (int replay = 0; replay < 4; ++replay, count += kLaunchesInGraph) launches();
      check(cudaDeviceSynchronize());
    }
    return count;
  };
  const bool is_hot = load.may_reach_limit && values != Values::zeros;
  replay_for(is_hot ? kSettlingAtLimit : kSettling);
  const Clock::time_point start = Clock::now();
  const int count = replay_for(is_hot ? kWindowAtLimit : kWindow);
  report(name + ".ns", std::chrono::duration<double, std::nano>(Clock::now() - start).count() / count);
  report_window(name, start);
}

const Probe power(
    "power",
    [] {
      rest("idle_before");
      for_each_load(repeat);
      rest("idle_after");
    },
    Probe::kOnRequest);

const Probe power_launches(
    "power_launches",
    [] {
      int captured = 0;
      for_each_load([&](const PowerLoad& load, Values values, const std::string& name) {
        alarm(kSecondsPerProbe);
        check(cudaProfilerStart());
        const bool needs_warming = load.stays_in_l2 && values == load.values.front();
        for (int launch = 0; launch <= needs_warming; ++launch, ++captured) enqueue_load(load);
        check(cudaDeviceSynchronize());
        check(cudaProfilerStop());
        report(name + ".launch", captured - 1);
      });
    },
    Probe::kOnRequest);

}  // namespace
