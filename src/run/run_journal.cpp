#include "run/run_journal.h"

#include <algorithm>
#include <utility>

namespace warpglass {

// Each names all members, so that a new one fails to compile until it is kept.
static void keep(StateArchive& archive, SourceLine& source) {
  auto& [offset, file, line] = source;
  archive(offset, file, line);
}

static void keep(StateArchive& archive, LaunchShape& shape) {
  auto& [grid, block, cluster, cooperative, registers, local, static_shared, dynamic_shared, carveout] = shape;
  archive(grid, block, cluster, cooperative, registers, local, static_shared, dynamic_shared, carveout);
}

static void keep(StateArchive& archive, LaunchHeader& header) {
  auto& [kernel, arch, shape, tag, stream, host_copies, source_lines, torch_operator, host_memory, sms, operands] =
      header;
  archive(kernel, arch, shape, tag, stream, host_copies, source_lines, torch_operator, host_memory, sms, operands);
}

static void keep(StateArchive& archive, InstructionProfile& instruction) {
  auto& [offset, text, tally] = instruction;
  archive(offset, text, tally);
}

// The occupancy points into the program, and is computed again.
static void keep(StateArchive& archive, KernelTiming& timing) {
  auto& [start, cycles, nanoseconds, warp, thread, occupancy, counters, busiest, samples, interval, observation,
         faster_gpc, clock_scale, late_cycles] = timing;
  archive(start, cycles, nanoseconds, warp, thread, counters, busiest, samples, interval, faster_gpc, clock_scale,
          late_cycles);
  if (!archive.exchange(observation != nullptr)) return;
  Observation kept = observation ? *observation : Observation();
  archive(kept.code, kept.spans);
  if (!observation) observation = std::make_shared<Observation>(std::move(kept));
}

// A run that advises is never resumed.
void keep(StateArchive& archive, KernelResult& result) {
  auto& [index, header, timing, error, is_bad, reused_from, reading, emulation, model, start, stream, mode, by_clock,
         calls_driver, tensor_bits, wgmma, advice] = result;
  archive(index, header, timing, error, is_bad, reused_from, reading, emulation, model, start, stream, mode, by_clock,
          calls_driver, tensor_bits, wgmma);
}

void RunJournal::resume_from(std::string_view state, const GpuConfig& gpu) {
  StateArchive archive(state);
  archive(nodes_, device_);
  for (std::optional<KernelResult>& node : nodes_) {
    if (!node || !node->timing || node->header.kernel.empty()) continue;
    const LaunchHeader& header = node->header;
    header.shape.validate("the saved state");
    node->timing->occupancy = compute_occupancy(share_of(gpu, header), header.shape);
  }
}

std::optional<RunJournal::Progress> RunJournal::progress() const {
  const std::lock_guard lock(mutex_);
  if (!settings_ || std::ranges::none_of(nodes_, [](const auto& node) { return node.has_value(); }))
    return std::nullopt;
  FinishedNodes nodes = nodes_;
  std::string device = device_;
  StateArchive archive;
  archive(nodes, device);
  return Progress{gather_results(*settings_, workload_, isolates_nodes_, std::move(nodes)), archive.take_bytes()};
}

void RunJournal::begin(RunResult settings, const Workload& workload, bool isolates_nodes) {
  const std::lock_guard lock(mutex_);
  settings_ = std::move(settings);
  workload_ = workload;
  isolates_nodes_ = isolates_nodes;
  nodes_.resize(workload.nodes.size());
}

std::optional<KernelResult> RunJournal::earlier_result(size_t position) const {
  const std::lock_guard lock(mutex_);
  return nodes_[position];
}

std::string RunJournal::earlier_device() const {
  const std::lock_guard lock(mutex_);
  return device_;
}

void RunJournal::add(size_t position, KernelResult node) {
  const std::lock_guard lock(mutex_);
  nodes_[position] = std::move(node);
}

void RunJournal::save_device(const std::function<void(StateArchive&)>& keep_device) {
  // What stays unused of this takes no memory, where growing would leave the smaller copies behind.
  constexpr size_t kUsualMostBytes = 32 << 20;
  const std::lock_guard lock(mutex_);
  device_.reserve(kUsualMostBytes);
  StateArchive archive = StateArchive::replacing(std::exchange(device_, {}));
  keep_device(archive);
  device_ = archive.take_bytes();
  device_saved_at_ = std::chrono::steady_clock::now();
}

}  // namespace warpglass
