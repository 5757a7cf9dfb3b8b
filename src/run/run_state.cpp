#include "run/run_state.h"

#include "base/error.h"
#include "base/text.h"
#include "base/write_error.h"
#include "emu/analysis/clock_use.h"
#include "gpu/gpu_file.h"
#include "gpu/policy_catalogue.h"
#include "model/frontend/routes.h"
#include "model/sm/decode/tensor_use.h"
#include "run/stopwatch.h"
#include "trace/trace_writer.h"

namespace warpglass {
namespace {

LaunchInput with_timed_reading(LaunchInput input, double& seconds) {
  if (!input.is_snapshot()) return input;
  std::function<Snapshot()>& reader = input.*input.loader_for_trace();
  reader = [load = reader, &seconds] {
    Stopwatch stopwatch;
    Snapshot snapshot = load();
    seconds = stopwatch.lap();
    return snapshot;
  };
  return input;
}

}  // namespace

RunState::RunState(const std::vector<LaunchInput>& launches, const Workload& workload, const GpuConfig& gpu,
                   const RunOptions& options, const RunRules& rules)
    : workload(workload),
      gpu(gpu),
      options(options),
      rules(rules),
      paths(paths_of(workload, gpu)),
      history(options.cold ? profiler_history_of(launches, workload, gpu) : std::vector<ProfilerHistory>()),
      launches_(launches),
      captured_sms_(workload.gpu ? workload.gpu->sms : *load_gpu(kDefaultGpu).chip.sms),
      done_(workload.nodes.size()) {
  for (const Node& node : workload.nodes) {
    results.push_back({.index = node.launch,
                       .stream = node.stream,
                       .launch_mode = node.replay != 0 ? LaunchMode::graph : LaunchMode::stream});
    for (const Transfer& transfer : node.transfers) {
      if (transfer.source && transfer.source->memory != MemoryKind::device)
        copied_to_.insert(transfer.destination.address);
    }
  }
  if (options.journal != nullptr) options.journal->begin(settings(), workload, rules.isolates_nodes);
  // A watcher may stop the run at any node, and is to see them all.
  if (options.reuse && !options.simulation.watch && !workload.nodes.empty())
    sampler.emplace(workload, work_of_nodes(launches, workload, gpu, options, cache_), gpu, rules);
  if (const std::optional<std::string> obstacle = sampler ? sampler->obstacle() : std::nullopt) warn(*obstacle);
}

// The launches from this one on that hold little memory while they are emulated.
std::vector<size_t> RunState::launches_ahead(size_t position, size_t most) const {
  if (sampler) return sampler->small_launches_ahead(position, most);
  std::vector<size_t> ahead;
  for (size_t node = position; node < results.size() && ahead.size() < most; ++node) {
    if (workload.nodes[node].kind != NodeKind::launch) continue;
    const LaunchInput& input = launches_[results[node].index];
    if (!input.is_lean() && !input.reads_on_demand()) break;
    ahead.push_back(node);
  }
  return ahead;
}

void RunState::make_first_trace() {
  std::optional<ProgressBar> bar;
  if (options.shows_progress) bar.emplace(fmt::format("emulating 1 of {}", results.size()));
  std::packaged_task task([&] {
    return trace_of(0, options.threads, [&](double fraction) {
      if (options.checkpoint) options.checkpoint();
      if (bar) bar->update(fraction);
    });
  });
  task();
  first_trace_ = task.get_future();
}

std::unique_ptr<TraceFile> RunState::trace_of(size_t position, int threads, const ProgressCallback& progress) {
  if (first_trace_.valid()) return first_trace_.get();
  KernelResult& result = results[position];
  Stopwatch stopwatch;
  std::unique_ptr<TraceFile> trace;
  if (threads > 1) {
    if (sampler) traces_ahead_.drop_before(position);
    if (!traces_ahead_.has_tried(position)) {
      traces_ahead_.make(launches_ahead(position, traces_ahead_.room_for(threads)), threads, options.checkpoint,
                         [&](size_t node, const ProgressCallback& on_progress) {
                           return cache_.trace_of(launches_[results[node].index], gpu, 1, on_progress);
                         });
    }
    trace = traces_ahead_.take(position);
  }
  if (!trace)
    trace =
        cache_.trace_of(with_timed_reading(launches_[result.index], result.reading_seconds), gpu, threads, progress);
  result.header = trace->info().header;
  result.emulation_seconds = stopwatch.lap() - result.reading_seconds;
  result.calls_driver = trace->info().calls_driver;
  const TensorUse tensor = tensor_use_of(trace->info().program);
  result.tensor_input_bits = tensor.input_bits;
  result.uses_wgmma = tensor.is_wgmma;
  result.is_steered_by_clock = emu::is_steered_by_clock(trace->info().program);
  if (result.is_steered_by_clock) warn("a kernel's path depends on clock(), so the length of its waits may be far off");
  if (cache_.is_full()) warn("the trace cache cannot be written, as on a full disk; no more traces are kept");
  warn_about(trace->info());
  return trace;
}

std::vector<AddressRange> RunState::untimed_copies(size_t position) const {
  std::vector<AddressRange> copies = results[position].header.host_copies;
  std::erase_if(copies, [&](const AddressRange& copy) {
    const auto timed = copied_to_.lower_bound(copy.address);
    return timed != copied_to_.end() && *timed < copy.end();
  });
  return copies;
}

bool RunState::should_retry(size_t position) {
  if (workload.nodes[position].kind != NodeKind::launch) throw;
  KernelResult& result = results[position];
  const LaunchInput& input = launches_[result.index];
  try {
    throw;
  } catch (const KernelError& error) {
    if (result.header.kernel.empty()) result.header = input.load_header();
    result.error = error.what();
  } catch (const PolicyError&) {
    throw;
  } catch (const WriteError&) {
    throw;
  } catch (const InputError& error) {
    const std::lock_guard lock(mutex_);
    if (std::string_view(error.what()).find(kTraceExtension) != std::string_view::npos &&
        retried_.insert(position).second && cache_.forget(input, gpu))
      return true;
    result.error = input.naming_it(error.what());
    if (!options.survives_bad_launches || results.size() == 1) throw InputError("{}", result.error);
    result.is_bad_input = true;
    if (result.header.kernel.empty()) result.header = input.names;
    if (result.header.kernel.empty()) result.header.kernel = input.label;
  }
  return false;
}

void RunState::warn_about(const TraceInfo& trace) {
  const int architecture = std::atoi(trace.header.arch.substr(std::min<size_t>(3, trace.header.arch.size())).c_str());
  if (architecture != gpu.chip.architecture) {
    warn(fmt::format("code for {} runs on the {}, which is sm_{}", printable(trace.header.arch), *gpu.chip.name,
                     *gpu.chip.architecture));
  }
  if (!gpu.chip.calibrated) warn(fmt::format("the {} was not calibrated against a real GPU", *gpu.chip.name));
  if (std::ranges::count(trace.program.instructions, "MATCH", &Instruction::mnemonic) != 0)
    warn("a kernel has MATCH, which is timed as if all lanes held one value; the GPU takes a pass for each value");
  if (!suits(trace, gpu))
    warn("a trace holds the lock order and sharing of work of another GPU; simulate its snapshot instead");
  const uint64_t blocks = trace.header.shape.grid.count();
  if (architecture == 90 && trace.header.sms == 0 && std::cmp_not_equal(*gpu.chip.sms, captured_sms_) && blocks > 1 &&
      blocks <= captured_sms_ && compute_occupancy(gpu, trace.header.shape).blocks_per_sm == 1) {
    warn("a library sized its grid for the captured GPU; on one with other SMs it may choose another");
  }
}

void RunState::warn(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (warnings_.insert(text).second && options.on_warning) options.on_warning(text);
}

bool RunState::recall(size_t position) {
  std::optional<KernelResult> earlier =
      options.journal != nullptr ? options.journal->earlier_result(position) : std::nullopt;
  if (!earlier) return false;
  results[position] = std::move(*earlier);
  deliver(position);
  return true;
}

// Where nodes are sampled, none has its final result before the end.
void RunState::deliver(size_t position) {
  if (options.journal != nullptr && is_timed(position)) options.journal->add(position, results[position]);
  if (!sampler) announce(position);
}

void RunState::announce(size_t position) {
  const std::lock_guard lock(mutex_);
  const auto is_launch = [&](size_t node) { return workload.nodes[node].kind == NodeKind::launch; };
  if (is_launch(position) && rules.on_end) rules.on_end(results[position]);
  done_[position] = true;
  for (; delivered_ < done_.size() && done_[delivered_]; ++delivered_) {
    if (is_launch(delivered_) && options.on_result) options.on_result(results[delivered_]);
  }
}

RunResult RunState::settings() const { return {.gpu = gpu, .cold = options.cold, .launch_mode = options.launch_mode}; }

RunResult RunState::take_results() {
  RunResult run = settings();
  if (sampler) {
    run.sampling_error_ns = sampler->estimate(results);
    for (size_t position = 0; position < results.size(); ++position) announce(position);
  }
  FinishedNodes nodes(results.size());
  for (size_t position = 0; position < results.size(); ++position) {
    if (done_[position]) nodes[position] = std::move(results[position]);
  }
  return gather_results(std::move(run), workload, rules.isolates_nodes, std::move(nodes));
}

}  // namespace warpglass
