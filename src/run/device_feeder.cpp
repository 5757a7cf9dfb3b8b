#include "run/device_feeder.h"

#include "base/error.h"
#include "run/stopwatch.h"

namespace warpglass {
namespace {

// Each holds an open file. A GPU runs at most 128 kernels at once.
constexpr size_t kMostOpenKernels = 256;
constexpr Cycle kCyclesBetweenProgress = 5120;

bool is_kernel(const Node& node, const GpuConfig& gpu) {
  return node.kind == NodeKind::launch || executor_of(node.transfers, gpu) == Executor::sms;
}

}  // namespace

DeviceFeeder::DeviceFeeder(RunState& run, TimedDevice& device, size_t first, size_t end, int threads,
                           bool shows_progress)
    : run_(run),
      device_(device),
      journal_(run.rules.isolates_nodes ? nullptr : run.options.journal),
      first_(first),
      threads_(threads),
      shows_progress_(shows_progress),
      slots_(end - first) {
  if (const LastingDevice* const lasting = run.rules.lasting; lasting != nullptr && lasting->last_end) {
    earlier_ = lasting->last_end->node;
    origin_ns_ = -lasting->last_end->nanoseconds;
  }
  for (size_t position = first; position < end; ++position) {
    for (const Edge& edge : run.workload.nodes[position].after) {
      if (edge.from >= first) slot(edge.from).successors.push_back(position);
    }
  }
}

void DeviceFeeder::run() {
  find_ready_nodes();
  if (journal_ != nullptr) resume(journal_->earlier_device());
  for (submit_ready_nodes(); !open_.empty(); submit_ready_nodes()) {
    if (journal_ != nullptr && journal_->wants_device() && device_.is_at_rest())
      journal_->save_device([&](StateArchive& archive) { keep(archive); });
    try {
      advance();
    } catch (const KernelError&) {
      recover();
      continue;
    } catch (const InputError&) {
      recover();
      continue;
    }
    const TimedDevice::News news = device_.take_news();
    for (const NodeId id : news.started) start(open_.at(id));
    for (const NodeId id : news.ended) end(open_.at(id));
    if (!is_stopped_ && !device_.was_stopped()) continue;
    for (const auto& [id, position] : std::map(open_)) {
      if (slot(position).stage == Stage::started || run_.rules.isolates_nodes) end(position);
    }
    return;
  }
}

void DeviceFeeder::find_ready_nodes() {
  ready_.clear();
  for (Slot& each : slots_) each.unstarted_predecessors = 0;
  for (size_t position = first_; position < first_ + slots_.size(); ++position) {
    Slot& own = slot(position);
    own.id.reset();
    if (own.stage == Stage::ended) continue;
    own.stage = Stage::waiting;
    if (own.unstarted_predecessors == 0) ready_.insert(position);
    for (const size_t successor : own.successors) ++slot(successor).unstarted_predecessors;
  }
}

void DeviceFeeder::submit_ready_nodes() {
  while (!ready_.empty() && open_kernels_ < kMostOpenKernels) submit(ready_.extract(ready_.begin()).value());
}

// A launch that failed takes no time, and keeps the order of the others.
void DeviceFeeder::submit(size_t position) {
  const Node& node = run_.workload.nodes[position];
  std::vector<Edge> after;
  for (const Edge& edge : node.after) {
    if (const std::optional<NodeId> id = edge.from >= first_ ? slot(edge.from).id : std::nullopt)
      after.push_back({*id, edge.kind});
  }
  if (after.empty() && earlier_) after.push_back({*earlier_, EdgeKind::host});
  Slot& own = slot(position);
  while (!own.id) {
    try {
      DeviceNode work = device_node(position);
      describe(position, work);
      if (run_.sampler && run_.is_timed(position)) run_.sampler->warm(device_, position);
      own.id = device_.submit(work, after);
    } catch (...) {
      own.trace.reset();
      run_.should_retry(position);
    }
  }
  open_[*own.id] = position;
  open_kernels_ += is_kernel(node, run_.gpu) ? 1 : 0;
  own.stage = Stage::submitted;
}

DeviceNode DeviceFeeder::device_node(size_t position) const {
  const Node& node = run_.workload.nodes[position];
  return {.transfers = node.transfers,
          .path = {run_.paths[position].route, run_.rules.latency, run_.paths[position].queued_streams},
          .context = node.context,
          .counts_all = run_.rules.isolates_nodes};
}

void DeviceFeeder::describe(size_t position, DeviceNode& node) {
  Slot& own = slot(position);
  if (!run_.is_timed(position)) {
    node.transfers.clear();
    node.nanoseconds = run_.sampler->stand_in_nanoseconds(position, run_.results);
  } else if (run_.workload.nodes[position].kind == NodeKind::launch && run_.results[position].error.empty()) {
    if (!own.trace) own.trace = run_.trace_of(position, threads_, progress_of(position, "emulating"));
    node.trace = own.trace.get();
  }
}

void DeviceFeeder::advance() {
  const auto [id, position] = *open_.begin();
  progress_of(position, "timing")(device_.progress_of(id));
  Stopwatch stopwatch;
  device_.run_until(device_.now() + kCyclesBetweenProgress, journal_ != nullptr && journal_->wants_device());
  // Like a profiler, count the write-backs that a lone node sets off.
  if (run_.rules.isolates_nodes && device_.is_idle()) device_.run_to_end();
  run_.results[position].model_seconds += stopwatch.lap();
}

// Its first loads take longer to reach L2 than this news does to reach us.
void DeviceFeeder::start(size_t position) {
  slot(position).stage = Stage::started;
  if (run_.rules.preloads_host_copies) {
    for (const AddressRange& copy : run_.untimed_copies(position)) device_.warm(copy);
  }
  if (Slot& own = slot(position); run_.rules.adviser != nullptr && own.trace) {
    own.ticket = run_.rules.adviser->started(own.trace->info(), run_.rules.flushes_l2 ? nullptr : &device_.caches());
    run_.results[position].advice = own.ticket.advice;
  }
  for (const size_t successor : slot(position).successors) {
    if (--slot(successor).unstarted_predecessors == 0 && slot(successor).stage == Stage::waiting)
      ready_.insert(successor);
  }
}

void DeviceFeeder::end(size_t position) {
  Slot& own = slot(position);
  KernelResult& result = run_.results[position];
  const NodeId id = own.id.value();
  KernelTiming timing = device_.close(id);
  if (!run_.history.empty()) timing.late_profiler_cycles = run_.history[position].late_cycles;
  open_.erase(id);
  open_kernels_ -= is_kernel(run_.workload.nodes[position], run_.gpu) ? 1 : 0;
  own.stage = Stage::ended;
  result.start_ns = origin_ns_ + device_.nanoseconds_at(timing.start_cycle);
  const double end_ns = *result.start_ns + timing.nanoseconds;
  if (run_.rules.lasting != nullptr) run_.rules.lasting->last_end = {id, end_ns - origin_ns_};
  if (const auto& watch = run_.options.simulation.watch; watch && !device_.was_stopped())
    is_stopped_ |= !watch(timing.start_cycle + timing.cycles, device_.counters_by_unit(device_.now()));
  if (result.error.empty() && run_.is_timed(position)) result.timing = std::move(timing);
  if (own.ticket.advice && result.timing) tell_adviser(position, *result.timing);
  own.trace.reset();
  if (run_.rules.flushes_l2) device_.flush();
  if (!run_.sampler) bar_.reset();
  if (run_.sampler) run_.sampler->record(position, end_ns, !result.error.empty());
  run_.deliver(position);
}

void DeviceFeeder::tell_adviser(size_t position, const KernelTiming& timing) {
  Slot& own = slot(position);
  if (advice::Specimen* const specimen = own.ticket.specimen.get()) {
    specimen->trace = std::move(own.trace);
    specimen->timing = timing;
    specimen->ran_alone =
        run_.rules.isolates_nodes && (run_.history.empty() || run_.history[position].new_regions.empty());
    if (!run_.rules.isolates_nodes && (earlier_ || !run_.workload.nodes[position].after.empty()))
      specimen->route = run_.paths[position].route;
  }
  run_.rules.adviser->ended(std::move(own.ticket), position, timing.nanoseconds);
}

// The model cannot go on from a failure, so the nodes that had not ended start again.
void DeviceFeeder::recover() {
  const auto failed = open_.find(device_.failed_node());
  const size_t position = (failed != open_.end() ? failed : open_.begin())->second;
  const bool retries = run_.should_retry(position);
  origin_ns_ += device_.nanoseconds_at(device_.now());
  device_.restart(run_.options.simulation);
  if (!run_.rules.flushes_l2 && run_.results.size() > 1) {
    run_.warn(retries ? "a cached trace was damaged and is made again; its launch starts cold"
                      : "a launch failed in the model; what follows it starts cold");
  }
  slot(position).trace.reset();
  earlier_.reset();
  open_.clear();
  open_kernels_ = 0;
  find_ready_nodes();
}

void DeviceFeeder::keep(StateArchive& archive) {
  archive(device_, open_, open_kernels_, origin_ns_);
  if (run_.sampler) archive(*run_.sampler);
  ready_.clear();
  for (size_t position = first_; position < first_ + slots_.size(); ++position) {
    Slot& own = slot(position);
    archive(own.stage, own.id, own.unstarted_predecessors);
    if (own.stage == Stage::waiting && own.unstarted_predecessors == 0) ready_.insert(position);
    if (own.stage == Stage::ended) continue;
    // One that failed in the model must not run again.
    KernelResult& result = run_.results[position];
    if (archive.exchange(!result.error.empty())) archive(result);
  }
}

// Nodes that ended after the state was saved run again.
void DeviceFeeder::resume(const std::string& state) {
  if (state.empty()) return;
  StateArchive archive(state);
  keep(archive);
  for (size_t position = first_; position < first_ + slots_.size(); ++position) {
    if (slot(position).stage == Stage::ended) run_.recall(position);
  }
  for (const auto& [id, position] : open_) {
    DeviceNode work = device_node(position);
    describe(position, work);
    device_.reopen(id, work);
  }
}

ProgressCallback DeviceFeeder::progress_of(size_t position, const char* activity) {
  if (shows_progress_ && run_.sampler) {
    if (!bar_) bar_.emplace("timing samples");
  } else if (shows_progress_ && (!bar_ || bar_shows_ != std::pair(position, activity))) {
    bar_.emplace(fmt::format("{} {} of {}", activity, position + 1, run_.results.size()));
    bar_shows_ = {position, activity};
  }
  return [this](double fraction) {
    if (run_.options.checkpoint) run_.options.checkpoint();
    if (bar_) bar_->update(run_.sampler ? run_.sampler->progress() : fraction);
  };
}

}  // namespace warpglass
