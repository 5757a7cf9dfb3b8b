#include "report/run_energy.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/wording.h"
#include "gpu/policy_catalogue.h"

namespace warpglass {
namespace {

// The governor settles within this of the limit.
constexpr double kNotableExcess = 1.01;

// The samples' lengths at the launch's mean clock. Those of a launch that ran alone begin a little before it.
std::vector<double> sample_nanoseconds(const KernelTiming& timing) {
  double cycles = 0;
  for (const CounterSample& sample : timing.samples) cycles += static_cast<double>(sample.cycles);
  std::vector<double> lengths;
  lengths.reserve(timing.samples.size());
  for (const CounterSample& sample : timing.samples)
    lengths.push_back(timing.nanoseconds * static_cast<double>(sample.cycles) / std::max(cycles, 1.0));
  return lengths;
}

}  // namespace

Activity activity_of(const KernelResult& kernel) {
  const KernelTiming& timing = kernel.timing.value();
  return {timing.counters, kernel.header.operands, kernel.tensor_input_bits, kernel.uses_wgmma, 1, timing.clock_scale};
}

Activity activity_of(const Placement& node) {
  if (node.kernel != nullptr) return activity_of(*node.kernel);
  const bool is_memset = node.transfer->node.kind == NodeKind::memset;
  return {node.transfer->counters, is_memset ? std::optional(OperandStatistics()) : std::nullopt};
}

Energy board_energy(Energy dynamic, double nanoseconds, const GpuConfig& gpu) {
  dynamic[Component::idle] = idle_watts(gpu) * nanoseconds / 1e9;
  return dynamic;
}

Energy board_energy(const Placement& node, const GpuConfig& gpu) {
  return board_energy(dynamic_energy(activity_of(node), gpu), node.nanoseconds, gpu);
}

Energy run_energy(const RunResult& run) {
  Energy dynamic;
  double end_ns = 0;
  for (const Placement& node : placements_of(run)) {
    dynamic += dynamic_energy(activity_of(node), run.gpu);
    end_ns = std::max(end_ns, node.end_ns());
  }
  return board_energy(dynamic, end_ns, run.gpu);
}

std::vector<double> sampled_watts(const KernelResult& kernel, const GpuConfig& gpu) {
  const KernelTiming& timing = kernel.timing.value();
  const Activity whole = activity_of(kernel);
  std::vector<double> power = sample_nanoseconds(timing);
  for (size_t index = 0; index < power.size(); ++index) {
    const double nanoseconds = power[index];
    const Activity part = {timing.samples[index].counters,   whole.operands,
                           whole.tensor_input_bits,          whole.uses_wgmma,
                           nanoseconds / timing.nanoseconds, whole.clock_scale};
    power[index] = idle_watts(gpu) + watts(dynamic_energy(part, gpu).total(), nanoseconds);
  }
  return power;
}

std::vector<PowerStep> power_curve(const RunResult& run) {
  const double idle = idle_watts(run.gpu);
  std::map<double, double> changes;
  const auto draw = [&](double start_ns, double end_ns, double added_watts) {
    changes[start_ns] += added_watts;
    changes[end_ns] -= added_watts;
  };
  for (const Placement& node : placements_of(run)) {
    if (node.kernel == nullptr || node.kernel->timing->samples.empty()) {
      draw(node.start_ns, node.end_ns(), watts(dynamic_energy(activity_of(node), run.gpu).total(), node.nanoseconds));
      continue;
    }
    const std::vector<double> lengths = sample_nanoseconds(*node.kernel->timing);
    const std::vector<double> power = sampled_watts(*node.kernel, run.gpu);
    double start_ns = node.start_ns;
    for (size_t index = 0; index < lengths.size(); start_ns += lengths[index++])
      draw(start_ns, start_ns + lengths[index], power[index] - idle);
  }
  std::vector<PowerStep> curve;
  curve.reserve(changes.size());
  double level = idle;
  for (const auto& [time, change] : changes) curve.push_back({time, level += change});
  return curve;
}

std::optional<std::string> note_on_power_limit(const RunResult& run) {
  const double limit = run.gpu.chip.power_limit;
  const Total total = run_total(run);
  if (watts(total.joules, total.nanoseconds) <= kNotableExcess * limit) return std::nullopt;
  if (names_object(run.gpu, run.gpu.chip.governor))
    return fmt::format("The governor policy lets the power pass the limit of {:g} W.", limit);
  if (run.sustained) return fmt::format("The governor found no clock that holds the limit of {:g} W.", limit);
  return fmt::format(
      "The power is above the limit of {:g} W. A GPU that kept this up would lower its clock, which --sustained times.",
      limit);
}

std::vector<std::string> notes_on_clock(const RunResult& run) {
  std::vector<std::string> notes;
  if (std::optional<std::string> note = note_on_power_limit(run)) notes.push_back(std::move(*note));
  if (names_object(run.gpu, run.gpu.chip.governor)) {
    notes.emplace_back(
        "Under a governor policy, each launch has the voltage of its mean clock; idle power and copies keep that of "
        "chip.sm_clock.");
  }
  return notes;
}

std::vector<std::string> notes_on_energy(const RunResult& run) {
  std::vector<std::string> notes;
  const std::vector<Placement> nodes = placements_of(run);
  if (const auto unknown = std::ranges::count_if(nodes, [](const auto& node) { return !activity_of(node).operands; }))
    notes.push_back(fmt::format("The energy of {} assumes typical operands, as the real ones are unknown.",
                                counted(unknown, "launch or copy", "launches and copies")));
  std::ranges::move(notes_on_clock(run), std::back_inserter(notes));
  return notes;
}

}  // namespace warpglass
