// Runs only the instructions of a launch that can reach its trace, and finds what they needed.
#pragma once

#include "lean/steering_arguments.h"
#include "lean/trace_survey.h"

namespace warpglass {

// The costs are of emulating, in about the time of one plain warp instruction.
struct LeanEmulation {
  SteeringArguments arguments;
  std::vector<AddressRange> steering_memory;  // each lies between two of the arguments' cuts
  LaunchWork work;
  uint64_t lean_cost = 0;
  uint64_t exact_cost = 0;  // with every value computed
  bool blocks_are_independent = false;
  std::vector<Address> operand_lines;  // see OperandSample
};

// Each region is an allocation.
emu::LazyMemory lazy_memory_of(const std::vector<Region>& regions);

// The launch's regions are those that `memory` lacks. Throws what emulate() does.
LeanEmulation emulate_lean(Snapshot launch, const emu::LazyMemory& memory, const GpuConfig& gpu,
                           EmulationOptions options);

// Writes the trace of a launch whose regions hold only the memory that steers it.
void trace_lean_launch(Snapshot launch, const GpuConfig& gpu, EmulationOptions options);

}  // namespace warpglass
