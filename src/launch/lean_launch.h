// A launch without the data that it computes on.
#pragma once

#include <memory>

#include "base/json.h"
#include "launch/snapshot.h"

namespace warpglass {

// What a launch's trace comes to: enough to tell which launches are alike, and what each leaves in L2.
struct LaunchWork {
  uint64_t code = 0;          // a hash of the instructions
  uint64_t instructions = 0;  // of warps
  uint64_t requests = 0;      // sectors of global memory, passes through shared memory, and nanoseconds of sleep
  uint64_t bytes = 0;         // of the distinct lines that it touches
  // The largest runs of those lines.
  std::vector<AddressRange> read, written;
};

Json to_json(const LaunchWork& work);
LaunchWork read_launch_work(const JsonFields& fields);

// Launches that are steered alike share one content.
struct SteeringMemory {
  Address address = 0;
  std::shared_ptr<const Buffer> content;
  bool is_of_large_array = false;

  AddressRange range() const { return {address, content->size()}; }
};

enum class LeanOrigin : uint8_t {
  emulated,
  repeated,      // all that steers it equals an emulated launch's, but for where its arrays lie
  approximated,  // large arrays that steer it have stand-ins, which gave the same work
};

std::string_view name_of(LeanOrigin origin);

struct LeanLaunch {
  Snapshot launch;                     // without regions
  std::vector<SteeringMemory> memory;  // all that its trace depends on; sorted, and apart
  LaunchWork work;
  LeanOrigin origin = LeanOrigin::emulated;
};

}  // namespace warpglass
