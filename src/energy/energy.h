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
  fp32,
  multiply,
  alu,
  half,
  fp64,
  special,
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
                                                {"fp32", "FP32 pipes"},
                                                {"multiply", "integer multipliers"},
                                                {"alu", "integer and logic pipes"},
                                                {"half", "16-bit pipes"},
                                                {"fp64", "FP64 pipes"},
                                                {"special", "special-function pipes"},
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
};

// Gives each cost with how often it is paid. The count of a cost of data is weighted by the operands' toggle rate.
using EventVisitor = std::function<void(const Param<double>& picojoules, double events, Component)>;
void for_each_event(const Activity& activity, const GpuConfig& gpu, const EventVisitor& visit);

// Beyond idle power, at the voltage of chip.sm_clock.
Energy dynamic_energy(const Activity& activity, const GpuConfig& gpu);
double idle_watts(const GpuConfig& gpu);

// Joules over nanoseconds.
inline double watts(double joules, double nanoseconds) { return nanoseconds > 0 ? joules / nanoseconds * 1e9 : 0; }

}  // namespace warpglass
