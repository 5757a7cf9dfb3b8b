#include "capture/block_check.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "capture/interruption.h"
#include "emu/comparison.h"
#include "emu/observed_run.h"

namespace warpglass {

emu::LazyMemory lazy_memory_of(Device& device) {
  return {[&device](Address address) -> std::optional<AddressRange> { return device.allocation_at(address); },
          [&device](Address address, std::span<char> into) {
            throw_if_interrupted();
            device.read(address, into);
          }};
}

BlockCheck::BlockCheck(Snapshot launch, Device& device, const GpuConfig& gpu, uint64_t clusters) : device_(device) {
  const LaunchShape& shape = launch.header.shape;
  std::vector<uint64_t> chosen(clusters);
  for (uint64_t turn = 0; turn < clusters; ++turn)
    chosen[turn] = (shape.clusters() - 1) * turn / std::max<uint64_t>(clusters - 1, 1);
  const emu::LazyMemory memory = lazy_memory_of(device);
  std::vector<AddressRange> stores;
  const emu::StoreObserver observer = [&](Address address, uint64_t bytes, uint32_t, const emu::AtomicOperator*) {
    if (stores.empty() || stores.back().end() != address) stores.push_back({address, 0});
    stores.back().bytes += bytes;
  };
  const auto keep_stores = [&](const emu::GlobalMemory& emulated, const emu::Plan&) {
    stored_ = emulated.copy_of(joined(stores));
  };
  try {
    emu::emulate_probed(
        launch, gpu, {.progress = [](double) { throw_if_interrupted(); }},
        {.observer = &observer, .lazy_memory = &memory, .chosen_clusters = chosen, .at_end = keep_stores});
  } catch (const KernelError& error) {
    note_ = {0, kNotChecked, fmt::format("some of its blocks could not run alone: {}", error.what())};
    return;
  }
  note_ = {0, kExactInSomeBlocks,
           fmt::format("{} of {} blocks were compared", clusters * shape.blocks_per_cluster(),
                       with_commas(shape.grid.count()))};
  if (stored_.empty()) note_ = {0, kNotChecked, "the blocks that were computed stored nothing"};
}

CaptureNote BlockCheck::finish() const {
  MemoryImage after(device_);
  for (const Region& ours : stored_) {
    const Region theirs = after.region(ours);
    const auto [difference, other] = std::ranges::mismatch(ours.content.view(), theirs.content.view());
    if (difference == ours.content.view().end()) continue;
    return {0, std::string(name_of(Verdict::wrong)),
            fmt::format("the byte at {:#x} is {:#04x}, and {:#04x} on the GPU",
                        ours.address + (difference - ours.content.data()), static_cast<uint8_t>(*difference),
                        static_cast<uint8_t>(*other))};
  }
  return note_;
}

}  // namespace warpglass
