// A GPU's governor acts over many milliseconds, so it sees only the mean power, and one clock holds for a repetition.
#include "run/sustained.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "gpu/policy_catalogue.h"
#include "report/run_energy.h"
#include "run/advice/adviser.h"
#include "run/lasting_device.h"
#include "run/runner.h"

namespace warpglass {
namespace {

// A run that is longer gains too little from what the one before it left in the caches.
constexpr double kLongestWarmedNs = 2e6;
constexpr double kClockTolerance = 0.004;
constexpr int kMostClocksTried = 6;
constexpr double kLowestClockShare = 0.2;

RunResult steady_repetition(const RunInput& input, const GpuConfig& gpu, const RunOptions& options,
                            std::optional<Adviser>& adviser) {
  LastingDevice device(gpu, options);
  RunResult first = simulate_part(input, gpu, options, &device, &adviser.emplace());
  if (run_total(first).nanoseconds > kLongestWarmedNs) return first;
  return simulate_part(input, gpu, options, &device, &adviser.emplace());
}

GpuConfig at_clock(GpuConfig gpu, double mhz) {
  gpu.chip.sm_clock.set(fmt::format("{}", mhz));
  return gpu;
}

// What the run would draw at another clock, taking the time that DRAM is not busy to follow the clock.
double expected_watts(const RunResult& run, double mhz) {
  const GpuConfig gpu = at_clock(run.gpu, mhz);
  const double slowdown = run.gpu.chip.sm_clock / mhz;
  const double measured_ns = run_total(run).nanoseconds;
  Energy dynamic;
  double node_ns = 0;
  double slowed_ns = 0;
  for (const Placement& node : placements_of(run)) {
    const Activity activity = activity_of(node);
    dynamic += dynamic_energy(activity, gpu);
    const double cycles = node.kernel != nullptr ? static_cast<double>(node.kernel->timing->cycles) : 0;
    const double dram_cycles = static_cast<double>(activity.counters[Counter::busy_dram]) / gpu.dram.channels;
    const double dram_share = cycles > 0 ? std::min(dram_cycles / cycles, 1.0) : 1;
    node_ns += node.nanoseconds;
    slowed_ns += node.nanoseconds * (1 - dram_share * dram_share);
  }
  const double nanoseconds =
      measured_ns + std::min(1.0, measured_ns / std::max(node_ns, 1.0)) * slowed_ns * (slowdown - 1);
  return watts(board_energy(dynamic, nanoseconds, gpu).total(), nanoseconds);
}

// The highest whole number of MHz at which the run is expected to keep the limit.
double governed_clock(const RunResult& run, double full_mhz) {
  const auto keeps_limit = [&](double mhz) { return expected_watts(run, mhz) <= run.gpu.chip.power_limit; };
  if (keeps_limit(full_mhz)) return full_mhz;
  double low = std::max(std::ceil(kLowestClockShare * full_mhz), 10.0);
  for (double high = full_mhz; high - low > 1;) {
    const double middle = std::round((low + high) / 2);
    (keeps_limit(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

RunResult simulate_sustained(const RunInput& input, GpuConfig gpu, const RunOptions& options) {
  if (options.cold) throw InputError("--sustained and --cold contradict each other: a repeated workload is warm");
  std::set<std::string> warnings;
  RunOptions trial = options;
  trial.on_result = nullptr;
  trial.journal = nullptr;
  trial.on_warning = [&](const std::string& text) {
    if (warnings.insert(text).second && options.on_warning) options.on_warning(text);
  };
  const double full_mhz = gpu.chip.sm_clock;
  for (int tried = 1;; ++tried) {
    std::optional<Adviser> adviser;
    RunResult run = steady_repetition(input, gpu, trial, adviser);
    const double mhz = names_object(gpu, gpu.chip.governor) ? full_mhz : governed_clock(run, full_mhz);
    if (std::abs(mhz / gpu.chip.sm_clock - 1) > kClockTolerance && tried < kMostClocksTried) {
      gpu = at_clock(gpu, mhz);
      continue;
    }
    run.sustained = {full_mhz};
    if (options.on_result) std::ranges::for_each(run.kernels, options.on_result);
    adviser->advise(run, options);
    return run;
  }
}

}  // namespace warpglass
