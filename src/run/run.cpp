#include "run/run.h"

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/write_error.h"
#include "run/launch_filter.h"
#include "run/trace_cache.h"
#include "trace/pattern_hash.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

// The part of the progress bar that emulation takes.
constexpr double kEmulationShare = 0.3;
// Libraries size persistent grids for the 132 SMs of the GPUs that we capture.
constexpr int kCapturedSms = 132;

class Stopwatch {
 public:
  double lap() {
    const auto before = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

LaunchInput with_timed_reading(LaunchInput input, double& seconds) {
  if (!input.is_snapshot()) return input;
  input.load_snapshot = [load = input.load_snapshot, &seconds] {
    Stopwatch stopwatch;
    Snapshot snapshot = load();
    seconds = stopwatch.lap();
    return snapshot;
  };
  return input;
}

class Runner {
 public:
  Runner(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const RunOptions& options)
      : inputs_(inputs),
        gpu_(gpu),
        options_(options),
        chosen_(choose_launches(inputs, options.kernels)),
        results_(chosen_.size()),
        done_(chosen_.size()) {}

  std::vector<KernelResult> run() {
    // Cold launches are independent, and whole launches share out better than their parts.
    if (options_.cold && !options_.reuse && options_.threads > 1 &&
        chosen_.size() >= 2 * static_cast<size_t>(options_.threads)) {
      run_side_by_side();
    } else {
      run_in_order();
    }
    return std::move(results_);
  }

 private:
  void run_in_order() {
    Simulator simulator(gpu_, options_.threads);
    for (size_t position = 0; position < chosen_.size(); ++position) {
      {
        ProgressBar bar(fmt::format("launch {} of {}", position + 1, chosen_.size()));
        simulate_one(position, simulator, options_.threads, options_.shows_progress ? bar.callback() : nullptr);
      }
      deliver(position);
    }
  }

  void run_side_by_side() {
    std::atomic<size_t> next = 0;
    ThreadPool(options_.threads).for_each(options_.threads, [&](size_t, int) {
      Simulator simulator(gpu_);
      try {
        for (size_t position = next++; position < chosen_.size(); position = next++) {
          simulate_one(position, simulator, 1, nullptr);
          deliver(position);
        }
      } catch (...) {
        next = chosen_.size();
        throw;
      }
    });
  }

  void simulate_one(size_t position, Simulator& simulator, int threads, const ProgressCallback& progress,
                    bool may_retry = true) {
    const LaunchInput& input = inputs_[chosen_[position]];
    KernelResult& result = results_[position];
    result.index = chosen_[position];
    const auto part_of_bar = [&](double from, double to) -> ProgressCallback {
      return [&, from, to](double fraction) {
        if (options_.checkpoint) options_.checkpoint();
        if (progress) progress(from + (to - from) * fraction);
      };
    };
    Stopwatch stopwatch;
    try {
      const std::unique_ptr<TraceFile> trace = cache_.trace_of(with_timed_reading(input, result.reading_seconds), gpu_,
                                                               threads, part_of_bar(0, kEmulationShare));
      result.header = trace->info().header;
      result.emulation_seconds = stopwatch.lap() - result.reading_seconds;
      warn_about(trace->info());
      if (options_.reuse && reuse_earlier(position, *trace)) return;
      if (options_.cold) simulator.flush_l2();
      // Nsight Compute runs each launch alone; launches that share a warm L2 are a program's, and find none of it.
      if (options_.cold || chosen_.size() == 1) simulator.leave_profiler_residue();
      if (!options_.cold) {
        for (const AddressRange& copy : result.header.host_copies) simulator.preload_l2(copy);
      }
      SimulationOptions simulation = options_.simulation;
      simulation.progress = part_of_bar(kEmulationShare, 1);
      result.timing = simulator.run(*trace, simulation);
      result.model_seconds = stopwatch.lap();
    } catch (const KernelError& error) {
      if (result.header.kernel.empty()) result.header = input.load_header();
      result.error = error.what();
    } catch (const WriteError&) {
      throw;
    } catch (const InputError& error) {
      if (may_retry && std::string_view(error.what()).find(kTraceExtension) != std::string_view::npos &&
          cache_.forget(input, gpu_)) {
        // The damaged trace emptied L2 on its way out, which the results must not hide.
        if (position != 0 && !options_.cold)
          warn("a cached trace was damaged and is made again; its launch starts cold");
        return simulate_one(position, simulator, threads, progress, false);
      }
      result.error = input.naming_it(error.what());
      if (!options_.survives_bad_launches || chosen_.size() == 1) throw InputError("{}", result.error);
      result.is_bad_input = true;
      if (result.header.kernel.empty()) result.header.kernel = input.label;
    }
  }

  bool reuse_earlier(size_t position, const TraceFile& trace) {
    const KernelResult& first = results_[first_with_pattern_.try_emplace(pattern_hash(trace), position).first->second];
    if (!first.timing) return false;
    results_[position].timing = first.timing;
    results_[position].reused_from = first.index;
    return true;
  }

  void warn_about(const TraceInfo& trace) {
    const int architecture = std::atoi(trace.header.arch.substr(std::min<size_t>(3, trace.header.arch.size())).c_str());
    if (architecture != gpu_.chip.architecture) {
      warn(fmt::format("code for {} runs on the {}, which is sm_{}", printable(trace.header.arch), *gpu_.chip.name,
                       *gpu_.chip.architecture));
    }
    if (!gpu_.chip.calibrated) warn(fmt::format("the {} was not calibrated against a real GPU", *gpu_.chip.name));
    if (!suits(trace, gpu_))
      warn("a trace holds the lock order and sharing of work of another GPU; simulate its snapshot instead");
    const uint64_t blocks = trace.header.shape.grid.count();
    if (architecture == 90 && gpu_.chip.sms != kCapturedSms && blocks > 1 &&
        compute_occupancy(gpu_, trace.header.shape).blocks_per_sm == 1 && blocks <= kCapturedSms) {
      warn("a library sized its grid for the captured GPU; on one with other SMs it may choose another");
    }
  }

  void warn(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (warnings_.insert(text).second && options_.on_warning) options_.on_warning(text);
  }

  void deliver(size_t position) {
    const std::lock_guard lock(mutex_);
    done_[position] = true;
    for (; delivered_ < done_.size() && done_[delivered_]; ++delivered_) {
      if (options_.on_result) options_.on_result(results_[delivered_]);
    }
  }

  const std::vector<LaunchInput>& inputs_;
  const GpuConfig& gpu_;
  const RunOptions& options_;
  const std::vector<size_t> chosen_;
  const TraceCache cache_;
  std::vector<KernelResult> results_;
  std::map<uint64_t, size_t> first_with_pattern_;
  std::mutex mutex_;
  std::vector<bool> done_;
  size_t delivered_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace

RunResult simulate_run(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const RunOptions& options) {
  return {gpu, options.cold, Runner(inputs, gpu, options).run()};
}

}  // namespace warpglass
