#include "run/advice/examination.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/write_error.h"
#include "gpu/policy_catalogue.h"
#include "report/nsight.h"

namespace warpglass::advice {
namespace {

// For a kernel's experiments, in timings of it. With the run itself and the baseline, this bounds the cost of advice.
// Observing and editing cost most where instructions, and not traffic, take the model's time.
constexpr double kBudget = 4.65, kBudgetWithLittleTraffic = 3.45;
constexpr double kInstructionsForASector = 10;
constexpr double kCostOfEditing = 0.2;
constexpr double kNotableGain = 0.03;
constexpr double kNearLimit = 0.8;
// A unit that is busy with needless work is no limit.
constexpr double kMostGainNearLimit = 0.15;
constexpr double kClearGain = 0.1;
constexpr double kNodeBeforeNs = 2000;
constexpr Cycle kCyclesBetweenCheckpoints = 5120;

// The likeliest of each cause, and then the others. Causes that get none are added to `untried`.
Experiments choose_experiments(const KernelProfile& kernel, std::vector<std::string>& untried) {
  Experiments all;
  for (const auto add : {add_memory_experiments, add_wait_experiments, add_imbalance_experiments, add_grid_experiments})
    add(kernel, all);
  std::erase_if(all, [](const Experiment& each) { return each.potential < kNotableGain; });
  std::ranges::stable_sort(all, std::greater(), &Experiment::potential);
  Experiments chosen;
  const bool has_little_traffic =
      kernel.count(Counter::instructions) > kInstructionsForASector * kernel.count(Counter::l2_sectors);
  const double budget = has_little_traffic ? kBudgetWithLittleTraffic : kBudget;
  double spent = 0;
  const auto choose = [&](Experiment& each) {
    const double cost = !each.advice.is_timed ? 0 : each.work + (each.edit ? kCostOfEditing : 0);
    if (spent + cost > budget) return false;
    spent += cost;
    chosen.push_back(std::move(each));
    return true;
  };
  std::set<std::string> causes;
  std::vector<Experiment*> others;
  for (Experiment& each : all) {
    if (!causes.insert(each.advice.cause).second) {
      others.push_back(&each);
    } else if (!choose(each)) {
      untried.push_back(each.advice.title);
    }
  }
  for (Experiment* each : others) choose(*each);
  return chosen;
}

class Bench {
 public:
  Bench(const GpuConfig& gpu, const RunOptions& options) : gpu_(gpu), options_(options) {}

  // Side by side, the largest first, each on its share of the threads. A few more jobs than threads start together.
  void run_all(const std::vector<const Specimen*>& jobs,
               const std::function<void(size_t job, int threads)>& work) const {
    const auto size_of = [&](size_t job) {
      const KernelTiming& timing = jobs[job]->timing;
      return static_cast<double>(1 + timing.warp_instructions + timing.counters[Counter::l2_sectors]);
    };
    std::vector<size_t> order(jobs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), size_of);
    double all = 0;
    for (const size_t job : order) all += size_of(job);
    const int threads = options_.threads, count = static_cast<int>(jobs.size());
    const int workers = count < 2 * threads ? std::max(count, 1) : threads;
    std::atomic<size_t> next = 0;
    ThreadPool(workers).for_each(workers, [&](size_t, int) {
      try {
        for (size_t turn = next++; turn < order.size(); turn = next++)
          work(order[turn], std::max(1, static_cast<int>(std::lround(threads * size_of(order[turn]) / all))));
      } catch (...) {
        next = order.size();
        throw;
      }
    });
  }

  KernelTiming baseline(const Specimen& specimen, int threads) const {
    if (specimen.ran_alone && specimen.timing.observation) return specimen.timing;
    return time(specimen, *specimen.trace, {}, true, threads);
  }

  // None if it cannot be timed.
  std::optional<double> nanoseconds(const Specimen& specimen, const Experiment& experiment, int threads) const {
    try {
      const std::unique_ptr<TraceFile> edited = experiment.edit ? experiment.edit({*specimen.trace, threads}) : nullptr;
      const KernelTiming timing = time(specimen, edited ? *edited : *specimen.trace, experiment, false, threads);
      if (!experiment.times_a_part) return timing.nanoseconds;
      return timing.nanoseconds * static_cast<double>(specimen.timing.warp_instructions) /
             static_cast<double>(std::max<uint64_t>(1, timing.warp_instructions));
    } catch (const PolicyError&) {
      throw;
    } catch (const WriteError&) {
      throw;
    } catch (const KernelError&) {
      return std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

 private:
  KernelTiming time(const Specimen& specimen, const TraceFile& trace, const Experiment& experiment, bool observes,
                    int threads) const {
    SimulationOptions simulation;
    if (observes) simulation.observe.emplace();
    TimedDevice device(gpu_, threads, simulation);
    if (specimen.caches) {
      device.take_caches(*specimen.caches, experiment.needs_whole_lines);
    } else {
      leave_profiler_residue(device, gpu_);
    }
    std::vector<Edge> after;
    if (specimen.route) {
      after.push_back({device.submit({.nanoseconds = kNodeBeforeNs}),
                       specimen.route == Route::stream ? EdgeKind::stream : EdgeKind::graph});
    }
    const NodeId node = device.submit({.trace = &trace,
                                       .path = {specimen.route.value_or(Route::stream)},
                                       .counts_all = true,
                                       .changes = &experiment.changes},
                                      after);
    while (device.run_until(device.now() + kCyclesBetweenCheckpoints)) {
      if (options_.checkpoint) options_.checkpoint();
    }
    return device.close(node);
  }

  const GpuConfig& gpu_;
  const RunOptions& options_;
};

std::vector<Advice> ranked(Experiments experiments) {
  const auto gain = [](const Experiment& each) { return 1 - each.advice.time_share; };
  double best_at_a_line = 0;
  for (const Experiment& each : experiments) {
    if (each.advice.place) best_at_a_line = std::max(best_at_a_line, gain(each));
  }
  std::vector<Advice> list;
  for (Experiment& each : experiments) {
    if (gain(each) >= kNotableGain && !(each.yields_to_lines && best_at_a_line >= kClearGain))
      list.push_back(std::move(each.advice));
  }
  std::ranges::stable_sort(list, {}, &Advice::time_share);
  return list;
}

std::string near_limit(const KernelTiming& timing, const std::vector<Advice>& list, const GpuConfig& gpu) {
  const Share busiest = unit_utilisation(timing, gpu).front();
  if (busiest.fraction < kNearLimit || (!list.empty() && 1 - list[0].time_share > kMostGainNearLimit)) return "";
  return fmt::format(
      "It is near a hardware limit, with {} busy for {:.0f}% of its time; only less work there gains much.",
      busiest.title, 100 * busiest.fraction);
}

}  // namespace

size_t examine(std::span<const Examination> kernels, const GpuConfig& gpu, const RunOptions& options) {
  const Bench bench(gpu, options);
  std::vector<KernelTiming> baselines(kernels.size());
  std::vector<Experiments> experiments(kernels.size());
  std::vector<const Specimen*> specimens;
  for (const Examination& kernel : kernels) specimens.push_back(kernel.specimen);
  bench.run_all(specimens, [&](size_t kernel, int threads) {
    const Specimen& specimen = *kernels[kernel].specimen;
    baselines[kernel] = bench.baseline(specimen, threads);
    experiments[kernel] =
        choose_experiments(KernelProfile(*specimen.trace, baselines[kernel], gpu), kernels[kernel].advice->untried);
  });

  std::vector<std::pair<size_t, Experiment*>> jobs;
  specimens.clear();
  for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    for (Experiment& each : experiments[kernel]) {
      if (!each.advice.is_timed) continue;
      jobs.emplace_back(kernel, &each);
      specimens.push_back(kernels[kernel].specimen);
    }
  }
  std::optional<ProgressBar> bar;
  if (options.shows_progress) bar.emplace("trying remedies");
  std::mutex counting;
  size_t done = 0, failed = 0;
  bench.run_all(specimens, [&](size_t job, int threads) {
    const auto [kernel, experiment] = jobs[job];
    const Specimen& specimen = *kernels[kernel].specimen;
    const std::optional<double> time_ns = bench.nanoseconds(specimen, *experiment, threads);
    // A launch that took longer in the run than alone was waiting for others, which no change to it removes.
    const double alone_ns = baselines[kernel].nanoseconds;
    if (time_ns)
      experiment->advice.time_share = 1 - (alone_ns - *time_ns) / std::max(alone_ns, specimen.timing.nanoseconds);
    const std::lock_guard lock(counting);
    failed += time_ns ? 0 : 1;
    if (bar) bar->update(static_cast<double>(++done) / static_cast<double>(jobs.size()));
  });

  for (size_t kernel = 0; kernel < kernels.size(); ++kernel) {
    KernelAdvice& advice = *kernels[kernel].advice;
    advice.is_examined = true;
    advice.list = ranked(std::move(experiments[kernel]));
    advice.near_limit = near_limit(baselines[kernel], advice.list, gpu);
  }
  return failed;
}

}  // namespace warpglass::advice
