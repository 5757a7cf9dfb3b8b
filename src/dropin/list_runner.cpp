#include "dropin/list_runner.h"

#include <algorithm>
#include <deque>
#include <set>

#include "accelsim/native/import.h"
#include "base/error.h"
#include "dropin/counter_series.h"
#include "dropin/statistics.h"
#include "report/json_report.h"

namespace warpglass::dropin {
namespace {

using Kernels = std::span<const accelsim::ListedKernel>;

// Without a time series, limits are still checked this often.
constexpr uint64_t kLimitCheckCycles = 500;

class ListRunner {
 public:
  ListRunner(const GpuConfig& gpu, const accelsim::RunOptions& options)
      : gpu_(gpu), options_(options), simulator_(gpu, options.threads), statistics_(gpu), series_(gpu) {}

  bool run(Kernels kernels) {
    while (!kernels.empty() && !stopped_) {
      const Kernels batch = kernels.first(count_overlapping(kernels));
      run_batch(batch);
      kernels = kernels.subspan(batch.size());
    }
    series_.close();
    if (!options_.json.empty()) write_file(options_.json, results_json({.gpu = gpu_, .kernels = results_}));
    return !stopped_;
  }

 private:
  // How many of the next kernels run together. A host copy ends the window, and one stream alone needs none.
  size_t count_overlapping(Kernels kernels) {
    size_t count = 1;
    while (count < std::min<uint64_t>(options_.concurrent_kernels, kernels.size()) &&
           kernels[count].host_copies.empty())
      ++count;
    if (count == 1) return 1;
    const uint64_t first_stream = stream_of(kernels[0]);
    const auto on_first_stream = [&](const accelsim::ListedKernel& kernel) {
      return stream_of(kernel) == first_stream;
    };
    return std::all_of(kernels.begin(), kernels.begin() + count, on_first_stream) ? 1 : count;
  }

  uint64_t stream_of(const accelsim::ListedKernel& kernel) {
    const auto [known, is_new] = streams_.try_emplace(&kernel);
    if (is_new) known->second = accelsim::read_header_of(kernel).stream;
    return known->second;
  }

  void note(const std::string& text) {
    if (notes_.insert(text).second) fmt::print("Warpglass: {}\n", text);
  }

  void check_fit(const accelsim::ListedKernel& kernel, const LaunchHeader& header) {
    if (header.arch.substr(0, header.arch.size() - 1) != fmt::format("sm_{}", gpu_.chip.architecture / 10))
      note(fmt::format("warning: code for {} runs on a GPU of another generation, sm_{}", header.arch,
                       *gpu_.chip.architecture));
    try {
      compute_occupancy(gpu_, header.shape);
    } catch (const InputError& error) {
      throw InputError("{}: {}", kernel.path.string(), error.what());
    }
  }

  void run_batch(Kernels batch) {
    const double started = statistics_.elapsed_seconds();
    std::deque<TraceFile> files;
    std::vector<const TraceFile*> traces;
    std::vector<LaunchHeader> launches;
    for (const accelsim::ListedKernel& kernel : batch) {
      const Path native = scratch_.path() / std::to_string(files.size());
      for (const std::string& text : accelsim::import_kernel(kernel, native)) note(kernel.path.string() + ": " + text);
      traces.push_back(&files.emplace_back(native));
      check_fit(kernel, launches.emplace_back(traces.back()->info().header));
    }
    if (options_.copies_preload_l2) {
      for (const AddressRange& copy : batch[0].host_copies) simulator_.preload_l2(copy);
    }
    SimulationOptions simulation;
    simulation.watch_cycles = options_.sample_cycles != 0 ? options_.sample_cycles : kLimitCheckCycles;
    simulation.watch = [this](uint64_t cycle, const ChipCounters& counters) { return watch(cycle, counters); };
    try {
      const std::vector<KernelTiming> timings = simulator_.run_together(traces, simulation);
      statistics_.report(launches, timings);
      const double seconds = (statistics_.elapsed_seconds() - started) / static_cast<double>(batch.size());
      for (size_t i = 0; i < batch.size(); ++i)
        results_.push_back(
            {.index = results_.size(), .header = launches[i], .timing = timings[i], .model_seconds = seconds});
    } catch (const KernelError& error) {
      throw KernelError("{}: {}", batch[0].path.string(), error.what());
    }
    series_.end_launch();
    if (options_.flushes_l2) simulator_.flush_l2();
  }

  bool watch(uint64_t cycle, const ChipCounters& counters) {
    const uint64_t kernel_cycle = gpu_.launch.profiler_overhead + cycle;
    const SeriesMoment moment = {kernel_cycle, statistics_.total_cycles() + kernel_cycle,
                                 statistics_.total_thread_instructions() + counters.total[Counter::thread_instructions],
                                 statistics_.elapsed_seconds()};
    if (options_.sample_cycles != 0) series_.add_row(moment, counters);
    stopped_ |=
        moment.total_cycle >= options_.most_cycles || moment.thread_instructions >= options_.most_thread_instructions;
    return !stopped_;
  }

  const GpuConfig& gpu_;
  const accelsim::RunOptions& options_;
  Simulator simulator_;
  Statistics statistics_;
  CounterSeries series_;
  TemporaryFolder scratch_;
  std::map<const accelsim::ListedKernel*, uint64_t> streams_;
  std::set<std::string> notes_;
  std::vector<KernelResult> results_;
  bool stopped_ = false;
};

}  // namespace

bool run_list(const accelsim::KernelList& list, const GpuConfig& gpu, const accelsim::RunOptions& options) {
  return ListRunner(gpu, options).run(list.kernels);
}

}  // namespace warpglass::dropin
