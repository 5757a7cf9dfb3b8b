#include "test_program.h"

#include "model/frontend/routes.h"

namespace warpglass {

GpuConfig program_gpu(const Settings& settings) {
  Settings all = {"launch.gap=1600",
                  "launch.fetch_interval=1000",
                  "launch.event_gap=200",
                  "launch.resident_streams=2",
                  "launch.switch_gap=3000",
                  "launch.dependent_gap=500",
                  "launch.dependent_release=400",
                  "launch.link_latency=90",
                  "graph.gap=600",
                  "graph.branch_gap=200",
                  "graph.start_gap=2000",
                  "graph.interval=150",
                  "graph.fan_out=4",
                  "graph.dependent_gap=250",
                  "graph.dependent_release=300",
                  "graph.parameter_latency=450",
                  "copy.start_gap=3000",
                  "copy.end_gap=8000",
                  "copy.setup=1000",
                  "copy.inline_memset=4096",
                  "copy.inline_copy=1024",
                  "copy.inline_time=700",
                  "copy.inline_handover=900",
                  "pcie.bandwidth=32",
                  "pcie.reverse_share=0",
                  "pcie.pageable_bandwidth=8",
                  "pcie.latency=1200",
                  "fetch.parameter_refetch=200"};
  all.insert(all.end(), settings.begin(), settings.end());
  return test_gpu(all);
}

TestKernel sleeper(int cycles, LaunchShape shape) {
  return {.code = repeated("NOP ; stall=10", cycles / 10), .shape = shape};
}

TestKernel streamer(bool writes, Address base, uint32_t blocks, int turns) {
  return {.code = repeated(writes ? "STG.E [R2], R4" : "LDG.E R4, [R2] ; write=0", turns) + "NOP ; wait=0x1",
          .events =
              [=](const Execution& at) {
                at.trace.add_strided_access(Space::global, kAllLanes, base + (at.block * turns + at.turn) * kLineBytes,
                                            4);
              },
          .shape = {.grid = {blocks}, .block = {32}, .registers = 32}};
}

size_t TestProgram::launch(const TestKernel& kernel, Node place) {
  place.launch = traces_.size();
  traces_.push_back(trace_of(kernel));
  workload_.nodes.push_back(std::move(place));
  return workload_.nodes.size() - 1;
}

size_t TestProgram::transfer(const Transfer& transfer, Node place) {
  place.kind = transfer.source ? NodeKind::copy : NodeKind::memset;
  place.transfers = {transfer};
  workload_.nodes.push_back(std::move(place));
  return workload_.nodes.size() - 1;
}

std::vector<KernelTiming> TestProgram::run(const Settings& settings, int threads,
                                           const SimulationOptions& options) const {
  const GpuConfig gpu = program_gpu(settings);
  const std::vector<LaunchPath> paths = paths_of(workload_, gpu);
  TimedDevice device(gpu, threads, options);
  for (size_t position = 0; position < paths.size(); ++position) {
    const Node& node = workload_.nodes[position];
    device.submit({.trace = node.kind == NodeKind::launch ? traces_[node.launch].get() : nullptr,
                   .transfers = node.transfers,
                   .path = paths[position],
                   .context = node.context},
                  node.after);
  }
  std::vector<KernelTiming> timings(paths.size());
  while (device.run_until(kNever)) {
    for (const NodeId node : device.take_news().ended) timings[node] = device.close(node);
  }
  return timings;
}

}  // namespace warpglass
