#include "model/simulator.h"

#include "model/device.h"
#include "workload/stream_order.h"

namespace warpglass {
namespace {

constexpr Cycle kCyclesBetweenProgress = 5120;

}  // namespace

struct Simulator::State {
  TimedDevice device;
  double residue_mebibytes;
};

Simulator::Simulator(const GpuConfig& gpu, int threads)
    : state_(new State{TimedDevice(gpu, threads), gpu.launch.profiler_residue}) {}
Simulator::~Simulator() = default;

KernelTiming Simulator::run(const TraceFile& trace, const SimulationOptions& options) {
  const TraceFile* const only = &trace;
  return std::move(run_together({&only, 1}, options).front());
}

std::vector<KernelTiming> Simulator::run_together(std::span<const TraceFile* const> traces,
                                                  const SimulationOptions& options) {
  TimedDevice& device = state_->device;
  SimulationOptions allowed = options;
  if (traces.size() > 1) allowed.observe.reset();
  device.restart(allowed);
  if (traces.empty()) return {};

  const NodeId last = traces.size() - 1;
  try {
    StreamOrder order;
    for (NodeId node = 0; node <= last; ++node) {
      device.submit({.trace = traces[node], .path = {.latency = 0}, .counts_all = node == last},
                    order.add(traces[node]->info().header.stream));
    }
    while (device.run_until(device.now() + kCyclesBetweenProgress)) {
      device.take_news();
      double done = 0;
      for (NodeId node = 0; options.progress && node <= last; ++node) done += device.progress_of(node);
      if (options.progress) options.progress(done / traces.size());
    }
  } catch (...) {
    device.restart({});
    throw;
  }

  std::vector<KernelTiming> timings;
  Cycle end = 0;
  for (NodeId node = 0; node <= last; ++node) {
    KernelTiming& timing = timings.emplace_back(device.close(node));
    end = std::max(end, timing.start_cycle + timing.cycles);
    if (node != last)
      timing = {timing.start_cycle,         timing.cycles,   timing.nanoseconds, timing.warp_instructions,
                timing.thread_instructions, timing.occupancy};
  }
  if (device.was_stopped()) {
    device.restart({});
  } else if (options.watch) {
    options.watch(end, device.counters_by_unit(end));
  }
  return timings;
}

void Simulator::preload_l2(AddressRange range) { state_->device.warm(range); }
void Simulator::flush_l2() { state_->device.flush(); }
void Simulator::leave_profiler_residue() { state_->device.plant_dirty_lines(state_->residue_mebibytes); }

}  // namespace warpglass
