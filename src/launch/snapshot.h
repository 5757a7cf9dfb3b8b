#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/files.h"
#include "base/launch_header.h"

namespace warpglass {

struct Region : AddressRange {
  bool written = false;  // the GPU changed it
  Buffer content;
};

inline constexpr int kConstantVariablesBank = 3;

// One kernel launch with all that it needs to run again.
struct Snapshot {
  LaunchHeader header;
  std::string listing;     // as `nvdisasm -hex` prints it
  std::string parameters;  // the bytes at offset 0x210 of constant bank 0
  std::map<int, std::string> constant_banks;
  std::vector<Region> regions;  // sorted, and apart

  uint64_t memory_bytes() const;
};

// Gives bytes of one region as they were before the launch. A capture's may be called by several
// threads at once.
using RegionReader = std::function<void(Address, std::span<char>)>;

// What the GPU left in each region; empty for one that it did not change.
using GpuResult = std::vector<Buffer>;

enum class WithMemory { no, yes };

// The text of launch.json: all but the listing and the regions' content.
std::string describe_launch(const Snapshot& snapshot);
Snapshot parse_launch_description(std::string_view text, const std::string& source);

bool is_snapshot(const Path& folder);
Snapshot read_snapshot(const Path& folder, WithMemory memory = WithMemory::yes);
std::optional<GpuResult> read_gpu_result(const Path& folder, const Snapshot& snapshot);

// Writes format 1. An earlier snapshot in the folder is replaced whole or not at all.
void write_snapshot(const Path& folder, const Snapshot& snapshot, const GpuResult* result = nullptr);

}  // namespace warpglass
