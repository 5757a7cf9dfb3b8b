#pragma once

#include <optional>

#include "base/launch_header.h"
#include "isa/program.h"

namespace warpglass {

// How many blocks ran side by side when a trace was made.
struct Residency {
  uint32_t sms = 0;
  uint32_t blocks_per_sm = 0;
  uint32_t resident_clusters = 0;

  bool operator==(const Residency&) const = default;
};

struct TraceInfo {
  LaunchHeader header;
  Program program;
  // Set if blocks met through memory: the trace then holds one lock order and one sharing of work, and is valid for
  // this residency only.
  std::optional<Residency> residency;
  std::vector<Address> awaited_words;  // every StoreWait::word, sorted
  uint64_t warp_instructions = 0;      // filled in by the writer
  bool calls_driver = false;           // for printf, malloc or free, whose instructions the trace lacks
};

}  // namespace warpglass
