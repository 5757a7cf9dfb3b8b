#include "accelsim/programs/list_runner.h"

#include <algorithm>
#include <set>

#include "accelsim/native/import.h"
#include "accelsim/programs/counter_series.h"
#include "accelsim/programs/statistics.h"
#include "base/error.h"
#include "report/json_report.h"
#include "run/runner.h"

namespace warpglass::accelsim {
namespace {

// Without a time series, limits are still checked this often.
constexpr uint64_t kLimitCheckCycles = 500;

// A kernel follows the one before on its stream, any copy from the host, and those that have left the window.
Workload workload_of(const KernelList& list, uint64_t window) {
  if (window <= 1) return launches_on_one_stream(list.kernels.size());
  Workload workload;
  std::map<uint64_t, size_t> last_by_stream;
  std::set<size_t> before_last_copy;
  for (const ListedKernel& kernel : list.kernels) {
    const size_t position = workload.nodes.size();
    Node& node = workload.nodes.emplace_back(Node{.stream = read_header_of(kernel).stream, .launch = position});
    if (!kernel.host_copies.empty()) {
      before_last_copy.clear();
      for (const auto& [stream, last] : last_by_stream) before_last_copy.insert(last);
    }
    std::set<size_t> awaited = before_last_copy;
    if (const auto last = last_by_stream.find(node.stream); last != last_by_stream.end()) awaited.insert(last->second);
    if (position >= window) awaited.insert(position - window);
    for (const size_t from : awaited) node.after.push_back({from});
    last_by_stream[node.stream] = position;
  }
  return workload;
}

class ListRunner {
 public:
  ListRunner(const KernelList& list, const GpuConfig& gpu, const RunOptions& options)
      : list_(list),
        gpu_(gpu),
        options_(options),
        statistics_(gpu),
        series_(gpu),
        notes_by_kernel_(list.kernels.size()) {}

  bool run() {
    std::vector<LaunchInput> launches;
    for (size_t index = 0; index < list_.kernels.size(); ++index) {
      const auto import_to = [this, index](const Path& scratch_file) {
        notes_by_kernel_[index] = import_kernel(list_.kernels[index], scratch_file);
        return scratch_file;
      };
      launches.push_back({.label = list_.kernels[index].path,
                          .load_header = [this, index] { return read_header_of(list_.kernels[index]); },
                          .provide_trace = import_to});
    }
    warpglass::RunOptions options = {.survives_bad_launches = true, .threads = options_.threads};
    options.simulation.watch_cycles = options_.sample_cycles != 0 ? options_.sample_cycles : kLimitCheckCycles;
    options.simulation.watch = [this](uint64_t cycle, const ChipCounters& counters) { return watch(cycle, counters); };
    const RunResult run = run_nodes(launches, workload_of(list_, options_.concurrent_kernels), gpu_, options,
                                    {.preloads_host_copies = options_.copies_preload_l2,
                                     .flushes_l2 = options_.flushes_l2,
                                     .latency = *gpu_.launch.profiler_overhead,
                                     .on_end = [this](const KernelResult& kernel) { report(kernel); }});
    series_.close();
    if (!options_.json.empty()) write_file(options_.json, results_json(run));
    return !stopped_;
  }

 private:
  void note(const std::string& text) {
    if (notes_.insert(text).second) fmt::print("Warpglass: {}\n", text);
  }

  void report(const KernelResult& kernel) {
    const std::string path = list_.kernels[kernel.index].path;
    for (const std::string& text : notes_by_kernel_[kernel.index]) note(fmt::format("{}: {}", path, text));
    if (kernel.is_bad_input) throw InputError("{}", kernel.error);
    if (!kernel.timing) throw KernelError("{}: {}", path, kernel.error);
    const std::string& arch = kernel.header.arch;
    if (arch.substr(0, arch.size() - 1) != fmt::format("sm_{}", gpu_.chip.architecture / 10))
      note(fmt::format("warning: code for {} runs on a GPU of another generation, sm_{}", arch,
                       *gpu_.chip.architecture));
    series_.end_launch();  // first, so that a reported kernel has its rows even after a kill
    statistics_.report(kernel.header, *kernel.timing);
  }

  // The first launch has its latency too, which the device's time leaves out.
  bool watch(uint64_t cycle, const ChipCounters& counters) {
    total_cycle_ = std::max<uint64_t>(total_cycle_, gpu_.launch.profiler_overhead + cycle);
    const SeriesMoment moment = {total_cycle_ - std::min(total_cycle_, statistics_.total_cycles()), total_cycle_,
                                 counters.total[Counter::thread_instructions], statistics_.elapsed_seconds()};
    if (options_.sample_cycles != 0) series_.add_row(moment, counters);
    stopped_ |=
        moment.total_cycle >= options_.most_cycles || moment.thread_instructions >= options_.most_thread_instructions;
    return !stopped_;
  }

  const KernelList& list_;
  const GpuConfig& gpu_;
  const RunOptions& options_;
  Statistics statistics_;
  CounterSeries series_;
  std::vector<std::vector<std::string>> notes_by_kernel_;
  std::set<std::string> notes_;
  uint64_t total_cycle_ = 0;
  bool stopped_ = false;
};

}  // namespace

bool run_list(const KernelList& list, const GpuConfig& gpu, const RunOptions& options) {
  return ListRunner(list, gpu, options).run();
}

}  // namespace warpglass::accelsim
