// Reads a trace once, for all that lean captures and sampling ask of it.
#pragma once

#include "launch/lean_launch.h"
#include "trace/trace_reader.h"

namespace warpglass {

struct TraceSurvey {
  LaunchWork work;
  std::vector<uint64_t> executions;   // by instruction
  std::vector<AddressRange> touched;  // all runs of lines, sorted
  // What it read of constant bank 0 through a global address, as TMA does; these are offsets.
  std::vector<AddressRange> addressed_parameters;
  // No two blocks can have written the same byte, as far as counts show.
  bool blocks_are_independent = false;
};

// The runs of lines are cut at `cuts`, which are sorted, before the largest are chosen.
TraceSurvey survey_trace(const TraceFile& trace, int threads, std::span<const Address> cuts = {});

// With none that has a cut inside it.
std::vector<AddressRange> cut_at(const std::vector<AddressRange>& ranges, std::span<const Address> cuts);

}  // namespace warpglass
