// How the calibrated costs scale with the voltage and with sizes.
#include "energy/energy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpglass {
namespace {

constexpr double kJoulesPerPicojoule = 1e-12;

// Of the rail that feeds all but DRAM, against that of the calibration.
double squared_voltage(const GpuConfig& gpu, double clock_scale = 1) {
  const PowerConfig& power = gpu.power;
  const double voltage = 1 + power.voltage_slope * (gpu.chip.sm_clock * clock_scale / power.reference_clock - 1);
  return std::pow(std::max(voltage, *power.least_voltage), 2);
}

double relative_sms(const GpuConfig& gpu) { return 1.0 * gpu.chip.sms / gpu.power.reference_sms; }
double relative_l2(const GpuConfig& gpu) { return gpu.l2.size / gpu.power.reference_l2_size; }

// Wires grow with the side of an array or of the chip.
double wire_length(Component component, const GpuConfig& gpu) {
  if (component == Component::l1) return std::sqrt(1.0 * gpu.l1.size / gpu.power.reference_l1_size);
  if (component == Component::l2) return std::sqrt(relative_l2(gpu));
  return component == Component::crossbar ? std::sqrt(relative_sms(gpu)) : 1;
}

}  // namespace

Energy& Energy::operator+=(const Energy& other) {
  std::ranges::transform(joules, other.joules, joules.begin(), std::plus());
  return *this;
}

double Energy::total() const { return std::accumulate(joules.begin(), joules.end(), 0.0); }

Energy dynamic_energy(const Activity& activity, const GpuConfig& gpu) {
  Energy energy;
  for_each_event(activity, gpu, [&](const Param<double>& picojoules, double events, Component component) {
    energy[component] += picojoules * events * kJoulesPerPicojoule;
  });
  for (size_t index = 0; index < energy.joules.size(); ++index) {
    const auto component = static_cast<Component>(index);
    if (component != Component::dram)
      energy[component] *= squared_voltage(gpu, activity.clock_scale) * wire_length(component, gpu);
  }
  return energy;
}

double idle_watts(const GpuConfig& gpu) {
  const PowerConfig& power = gpu.power;
  const double area = 1 + power.sm_area * (relative_sms(gpu) - 1) + power.l2_area * (relative_l2(gpu) - 1);
  return power.board_idle + power.chip_idle * std::max(area, 0.0) * squared_voltage(gpu);
}

}  // namespace warpglass
