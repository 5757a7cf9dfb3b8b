#include "capture/lean_recording.h"

#include <algorithm>

#include "base/error.h"
#include "capture/interruption.h"
#include "emu/memory/operand_sample.h"

namespace warpglass {
namespace {

constexpr uint64_t kMostCheckedClusters = 8;

constexpr const char* kCheckedWhole = "kernels compared with the GPU in one launch";
constexpr const char* kCheckedInPart = "kernels compared with the GPU in some blocks of a large launch";
constexpr const char* kUnchecked = "kernels not compared: too large, or with blocks that cannot run alone";

const char* phrase_of(LeanOrigin origin) {
  constexpr const char* kPhrases[] = {
      "launches emulated", "launches that repeat an emulated one, at their own addresses",
      "launches with substitutes for large arrays that their addresses or branches depend on"};
  return kPhrases[static_cast<int>(origin)];
}

void note_remote_memory(std::vector<Allocation> allocations, Device& device, LeanRecording& recording) {
  for (const auto* const runs : {&recording.lean.work.read, &recording.lean.work.written}) {
    for (const AddressRange& run : *runs) {
      if (const std::optional<Allocation> allocation = device.allocation_at(run.address))
        allocations.push_back(*allocation);
    }
  }
  std::vector<AddressRange> on_host;
  for (const Allocation& allocation : allocations) {
    if (allocation.on_host) on_host.push_back(allocation);
    recording.touches_peer |= allocation.on_peer;
  }
  recording.lean.launch.header.host_memory = joined(std::move(on_host));
}

// Each launch has its own, also one that repeats another's instructions.
std::optional<OperandStatistics> operands_of(const Snapshot& launch, const LeanEmulation& emulation, Device& device) {
  return emu::statistics_of(emulation.operand_lines, [&](Address sampled, std::span<char> into) {
    const AddressRange line = emulation.arguments.relocate({sampled, into.size()}, launch.parameters);
    const std::optional<Allocation> allocation = device.allocation_at(line.address);
    const bool is_readable = allocation && line.end() <= allocation->end();
    if (is_readable) device.read(line.address, into);
    return is_readable;
  });
}

}  // namespace

std::shared_ptr<LeanRecording> LeanRecorder::start(const Snapshot& launch, Device& device, const GpuConfig& gpu,
                                                   const std::function<void()>& catch_up,
                                                   const ProgressCallback& progress) {
  auto recording = std::make_shared<LeanRecording>();
  std::vector<Allocation> allocations;
  emu::LazyMemory memory = lazy_memory_of(device);
  memory.allocation_at = [&](Address address) -> std::optional<AddressRange> {
    const std::optional<Allocation> allocation = device.allocation_at(address);
    if (allocation && !allocation->on_device) allocations.push_back(*allocation);
    return allocation;
  };
  const EmulationOptions options = {.threads = static_cast<int>(limits_.threads),
                                    .progress = progress,
                                    .instruction_budget = limits_.instruction_budget};
  LaunchGroups::Taken taken;
  try {
    taken = groups_.take(launch, memory, catch_up, gpu, options);
    if (!taken.emulation->operand_lines.empty()) catch_up();
    taken.lean.launch.header.operands = operands_of(launch, *taken.emulation, device);
  } catch (const std::runtime_error& error) {
    recording->lean.launch = launch;
    recording->lean.launch.regions.clear();
    recording->note = {0, kNotEmulated, error.what()};
    return recording;
  }
  recording->lean = std::move(taken.lean);
  recording->note.check = kNotChecked;
  note_remote_memory(std::move(allocations), device, *recording);
  const auto kernel = kernels_.find(recording->lean.work.code);
  if (taken.was_emulated && (kernel == kernels_.end() || kernel->second == kUnchecked))
    begin_check(*recording, *taken.emulation, launch, device, gpu);
  return recording;
}

void LeanRecorder::begin_check(LeanRecording& recording, const LeanEmulation& emulation, const Snapshot& launch,
                               Device& device, const GpuConfig& gpu) const {
  const uint64_t clusters = launch.header.shape.clusters();
  const uint64_t cluster_cost = emulation.exact_cost / clusters + 1;
  // Blocks that depend on each other can only be checked all together, which is then worth more time.
  const uint64_t allowance = emulation.blocks_are_independent ? 1 : 4;
  if (emulation.exact_cost <= allowance * check_limits_.whole_cost * std::min(limits_.threads, clusters) &&
      emulation.work.bytes <= allowance * check_limits_.whole_bytes) {
    RecordingLimits limits = limits_;
    limits.scan_bytes = 0;  // none of it would be saved
    recording.whole.emplace(launch, device, gpu, limits);
  } else if (emulation.blocks_are_independent && cluster_cost <= check_limits_.cluster_cost) {
    recording.some_blocks.emplace(
        launch, device, gpu,
        std::clamp<uint64_t>(check_limits_.whole_cost / cluster_cost, 1, std::min(clusters, kMostCheckedClusters)));
  }
}

void LeanRecorder::finish(LeanRecording& recording) {
  if (recording.whole) recording.note = recording.whole->finish().note;
  if (recording.some_blocks) recording.note = recording.some_blocks->finish();
  if (recording.lean.work.instructions == 0) return;
  ++counts_[phrase_of(recording.lean.origin)];
  const char*& phrase = kernels_[recording.lean.work.code];
  if (phrase != nullptr && phrase != kUnchecked) return;
  if (phrase != nullptr && --counts_[phrase] == 0) counts_.erase(phrase);
  phrase = recording.note.check == kNotChecked ? kUnchecked : recording.whole ? kCheckedWhole : kCheckedInPart;
  ++counts_[phrase];
}

}  // namespace warpglass
