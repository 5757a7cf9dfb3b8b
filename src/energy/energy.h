// The activity-based energy model: events that the timing model counted, times a cost for each, plus idle power.
#pragma once

#include <array>
#include <functional>

#include "base/launch_header.h"
#include "gpu/gpu_config.h"
#include "model/counters.h"

namespace warpglass {

enum class Component : uint8_t {
  idle,
  issue,
#define DATA_PIPE(name, ...) name,
#include "gpu/pipes.def"
  tensor,
  l1,
  crossbar,
  l2,
  dram
};

struct ComponentInfo {
  const char* name;  // a key in results
  const char* title;
};

inline constexpr ComponentInfo kComponents[] = {{"idle", "idle and leakage"},
                                                {"issue", "issue and registers"},
#define DATA_PIPE(name, kind, title, ...) {#name, title},
#include "gpu/pipes.def"
                                                {"tensor", "tensor cores"},
                                                {"l1", "shared memory and L1"},
                                                {"crossbar", "crossbar"},
                                                {"l2", "L2"},
                                                {"dram", "DRAM"}};

struct Energy {
  std::array<double, std::size(kComponents)> joules = {};

  double& operator[](Component component) { return joules[static_cast<size_t>(component)]; }
  double operator[](Component component) const { return joules[static_cast<size_t>(component)]; }
  Energy& operator+=(const Energy& other);
  double total() const;
};

// What a launch, a copy, or an interval of either did.
struct Activity {
  const Counters& counters;
  std::optional<OperandStatistics> operands;  // without them, typical ones are assumed
  uint32_t tensor_input_bits = 0;
  bool uses_wgmma = false;
  double launches = 0;
  double clock_scale = 1;  // a governor's clock over chip.sm_clock
};

// Gives each cost with how often it is paid. The count of a cost of data is weighted by the operands' toggle rate.
using EventVisitor = std::function<void(const Param<double>& picojoules, double events, Component)>;
void for_each_event(const Activity& activity, const GpuConfig& gpu, const EventVisitor& visit);

// Beyond idle power, at the voltage of the activity's clock.
Energy dynamic_energy(const Activity& activity, const GpuConfig& gpu);
double idle_watts(const GpuConfig& gpu);

// Joules over nanoseconds.
inline double watts(double joules, double nanoseconds) { return nanoseconds > 0 ? joules / nanoseconds * 1e9 : 0; }

}  // namespace warpglass
