// The energy of a run's nodes, of the run, and over time.
#pragma once

#include "energy/energy.h"
#include "report/placement.h"

namespace warpglass {

// The kernel must have a timing.
Activity activity_of(const KernelResult& kernel);
Activity activity_of(const Placement& node);

// With idle power for that long.
Energy board_energy(Energy dynamic, double nanoseconds, const GpuConfig& gpu);
// As if the node ran alone.
Energy board_energy(const Placement& node, const GpuConfig& gpu);
Energy run_energy(const RunResult& run);

// Of the board in each of the kernel's samples, as if it ran alone.
std::vector<double> sampled_watts(const KernelResult& kernel, const GpuConfig& gpu);

// The board draws this from then on.
struct PowerStep {
  double start_ns = 0;
  double watts = 0;
};

// In order of time; the last is at the run's end.
std::vector<PowerStep> power_curve(const RunResult& run);

// A sentence, if the run draws more than chip.power_limit.
std::optional<std::string> note_on_power_limit(const RunResult& run);
// That, and one more if a policy object sets the clock.
std::vector<std::string> notes_on_clock(const RunResult& run);
// Those, and sentences on what the run's energy assumes.
std::vector<std::string> notes_on_energy(const RunResult& run);

}  // namespace warpglass
