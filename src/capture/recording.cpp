#include "capture/recording.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "capture/interruption.h"
#include "capture/pointer_scan.h"
#include "emu/comparison.h"

namespace warpglass {
namespace {

// Copied before every launch, in case it turns out to differ: afterwards it is too late.
constexpr uint64_t kPrecautionBytes = 16 << 20;
constexpr uint64_t kChecksumWordBytes = 4;

AddressRange whole_words(Address start, Address end) {
  start = round_up(start, kChecksumWordBytes);
  return {start, end > start ? (end - start) / kChecksumWordBytes * kChecksumWordBytes : 0};
}

uint64_t word_at(const Buffer& content, uint64_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, content.data() + offset, sizeof word);
  return word;
}

// What the changes that the launch's regions show add to the checksum of `words`.
uint64_t checksum_change(const RecordedLaunch& recorded, const AddressRange& words) {
  uint64_t change = 0;
  for (size_t i = 0; i < recorded.result.size(); ++i) {
    const Region& region = recorded.snapshot.regions[i];
    if (!region.written) continue;
    const AddressRange common =
        whole_words(std::max(region.address, words.address), std::min(region.end(), words.end()));
    for (Address at = common.address; at < common.end(); at += kChecksumWordBytes) {
      const uint64_t offset = at - region.address;
      change += (word_at(recorded.result[i], offset) - word_at(region.content, offset)) * checksum_weight(at);
    }
  }
  return change;
}

// Notes which of the launch's memory is not this GPU's. A region may span neighbouring allocations.
void note_remote_memory(const std::map<Address, Allocation>& allocations, RecordedLaunch& recorded) {
  std::vector<AddressRange> on_host;
  for (const auto& [address, allocation] : allocations) {
    if (!allocation.on_host && !allocation.on_peer) continue;
    for (const Region& region : recorded.snapshot.regions) {
      const Address start = std::max(region.address, address);
      const Address end = std::min(region.end(), allocation.end());
      if (start >= end) continue;
      if (allocation.on_host) on_host.push_back({start, end - start});
      recorded.touches_peer |= allocation.on_peer;
    }
  }
  recorded.snapshot.header.host_memory = joined(std::move(on_host));
}

}  // namespace

bool is_fault(const std::string& check) { return check == kNotEmulated || check == name_of(Verdict::wrong); }
bool is_match(const std::string& check) { return !is_fault(check) && check != kNotChecked; }

Recording::Recording(Snapshot launch, Device& device, const GpuConfig& gpu, const RecordingLimits& limits,
                     const ProgressCallback& progress)
    : launch_(std::move(launch)), device_(device), gpu_(gpu), limits_(limits), memory_(device) {
  for (Region& region : std::exchange(launch_.regions, {})) memory_.add_made_up(std::move(region));
  emulate_on_live_memory(progress);
  throw_if_interrupted();
  scanned_ =
      scan_for_memory(launch_, memory_, failure_ ? limits.scan_bytes : std::min(limits.scan_bytes, kPrecautionBytes));
  for (const AddressRange& range : scanned_) memory_.load(range);
  for (const auto& [address, allocation] : memory_.allocations()) {
    const AddressRange words = whole_words(address, allocation.end());
    if (!allocation.on_device || words.bytes == 0) continue;
    if (const std::optional<uint64_t> sum = device_.checksum(words)) checksums_.emplace_back(words, *sum);
  }
}

void Recording::emulate_on_live_memory(const ProgressCallback& progress) {
  EmulationOptions options;
  options.threads = static_cast<int>(limits_.threads);
  options.instruction_budget = limits_.instruction_budget;
  options.progress = [&](double fraction) {
    throw_if_interrupted();
    if (progress) progress(fraction);
  };
  options.memory_source = [this](Address address) -> std::optional<Region> {
    throw_if_interrupted();
    const std::optional<AddressRange> page = memory_.page_at(address);
    if (!page) return std::nullopt;
    touched_.push_back(*page);
    return memory_.region(*page);
  };
  Snapshot emulated = launch_;
  try {
    emulate(emulated, gpu_, options);
    emulated_pages_ = std::move(emulated.regions);
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
  }
}

RecordedLaunch Recording::gather(const std::vector<AddressRange>& ranges) {
  RecordedLaunch recorded = {{}, launch_, {}};
  for (const AddressRange& range : joined(ranges)) {
    Region& region = recorded.snapshot.regions.emplace_back(memory_.region(range));
    Buffer after = memory_.current(range);
    region.written = after.view() != region.content.view();
    recorded.result.push_back(region.written ? std::move(after) : Buffer());
  }
  note_remote_memory(memory_.allocations(), recorded);
  return recorded;
}

void Recording::compare(RecordedLaunch& recorded) {
  throw_if_interrupted();
  Snapshot emulated = recorded.snapshot;
  auto region = emulated.regions.begin();
  for (const Region& page : emulated_pages_) {
    while (region != emulated.regions.end() && region->end() <= page.address) ++region;
    if (region == emulated.regions.end() || page.address < region->address) continue;
    page.content.view().copy(region->content.data() + (page.address - region->address), region->end() - page.address);
  }
  try {
    const Comparison comparison =
        compare_with_gpu(recorded.snapshot, emulated, recorded.result, gpu_, static_cast<int>(limits_.threads));
    recorded.note = {0, std::string(name_of(comparison.verdict)), comparison.detail};
  } catch (const KernelError& error) {
    recorded.note = {0, std::string(name_of(Verdict::wrong)),
                     fmt::format("differs, and the run that should explain it failed: {}", error.what())};
  }
}

std::optional<Address> Recording::allocation_with_unseen_store(const RecordedLaunch& recorded) {
  for (const auto& [words, before] : checksums_) {
    const std::optional<uint64_t> after = device_.checksum(words);
    if (after && *after - before != checksum_change(recorded, words)) return words.address;
  }
  return std::nullopt;
}

RecordedLaunch Recording::finish() {
  if (!failure_) {
    RecordedLaunch recorded = gather(touched_);
    if (!allocation_with_unseen_store(recorded)) {
      compare(recorded);
      if (is_match(recorded.note.check)) return recorded;
    }
  }
  // Whoever looks into the fault needs the memory that a right run would touch.
  touched_.insert(touched_.end(), scanned_.begin(), scanned_.end());
  RecordedLaunch recorded = gather(touched_);
  const std::optional<Address> unseen = allocation_with_unseen_store(recorded);
  if (failure_) {
    recorded.note = {0, kNotEmulated, *failure_};
  } else {
    compare(recorded);
  }
  if (unseen) {
    if (!failure_) recorded.note.check = name_of(Verdict::wrong);
    recorded.note.detail += fmt::format("{}the GPU also changed memory that is not saved, in the allocation at {:#x}",
                                        recorded.note.detail.empty() ? "" : "; ", *unseen);
  }
  return recorded;
}

}  // namespace warpglass
