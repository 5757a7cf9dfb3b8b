#include "model/device.h"

#include <utility>

#include "base/state_archive.h"
#include "model/engine/sm_clock.h"
#include "model/frontend/copy_kernel.h"
#include "model/frontend/host_link.h"
#include "model/frontend/sm_shares.h"
#include "model/hosting/governor_policy.h"
#include "model/sampler.h"
#include "model/sm/decode/tensor_use.h"
#include "model/sm/instrumentation/observer.h"
#include "model/sm/instrumentation/run_ahead.h"

namespace warpglass {
namespace {

// Beside a launch of this size, growing the units' queues again takes little time.
constexpr uint64_t kInstructionsWorthTrimming = 1'000'000;

Cycle checked_lookahead(const Machine& machine, Cycle wanted) {
  if (wanted != 0 && machine.longest_window() % wanted != 0)
    throw InputError("the lookahead must divide {}, the shortest link's latency", machine.longest_window());
  return wanted != 0 ? wanted : machine.longest_window();
}

}  // namespace

struct TimedDevice::OpenNode {
  std::unique_ptr<TraceFile> copy_kernel;
  std::optional<LaunchPlan> plan;
  std::deque<Observer> observers;
  std::deque<RunAhead> run_aheads;
  std::optional<Sampler> sampler;
  bool counts_all = false;
  TensorUse tensor_use;  // for a governor
};

// All that a restart drops.
struct TimedDevice::Running {
  explicit Running(TimedDevice& device)
      : clock(device.machine_),
        chip(device.machine_, {}, lines, device.warm_),
        engine(chip.units(), checked_lookahead(device.machine_, device.options_.span), device.threads_),
        frontend(chip.scheduler().frontend()),
        shares(device.machine_.sm_places) {
    const GpuConfig& gpu = device.machine_.gpu;
    if (names_object(gpu, gpu.chip.governor)) governor.emplace(gpu);
  }

  Cycle counted_from(NodeId node) const { return nodes.at(node).counts_all ? 0 : frontend.times(node).start; }
  Counters counters_of(NodeId node) const {
    return nodes.at(node).counts_all ? chip.counters(now) : chip.counters_of(node, now);
  }

  SmClock clock;
  FetchLines lines;
  std::map<NodeId, OpenNode> nodes;
  Chip chip;
  Engine engine;
  Frontend& frontend;
  SmShares shares;
  std::optional<GovernorPolicy> governor;
  Cycle now = 0;
  NodeId next_node = 0;
  bool was_stopped = false;
};

TimedDevice::TimedDevice(const GpuConfig& gpu, int threads, SimulationOptions options)
    : machine_(gpu), threads_(std::min(threads, Engine::kMostThreads)), warm_(cold_state(machine_)) {
  restart(std::move(options));
}

TimedDevice::~TimedDevice() = default;

void TimedDevice::restart(SimulationOptions options) {
  checked_lookahead(machine_, options.span);
  const bool is_fresh = running_ && running_->next_node == 0 && running_->now == 0 && options.span == options_.span;
  options_ = std::move(options);
  if (is_fresh) return;
  // Lines of L2 may wait for fills that will never come.
  if (running_ && (running_->engine.next_time() != kNever || !running_->frontend.is_idle())) flush();
  running_.reset();
  running_ = std::make_unique<Running>(*this);
}

NodeId TimedDevice::submit(const DeviceNode& node, std::span<const Edge> after) {
  Running& run = *running_;
  run.frontend.submit(open_node(run.next_node, node), after, run.now);
  run.engine.wake(machine_.block_scheduler(), run.now);
  return run.next_node++;
}

void TimedDevice::reopen(NodeId id, const DeviceNode& node) {
  running_->frontend.give_plan(id, open_node(id, node).plan);
}

Frontend::Work TimedDevice::open_node(NodeId id, const DeviceNode& node) {
  Running& run = *running_;
  OpenNode& open = run.nodes[id];
  Frontend::Work work = {node.trace != nullptr    ? Executor::sms
                         : node.transfers.empty() ? Executor::none
                                                  : executor_of(node.transfers, machine_.gpu),
                         nullptr, node.nanoseconds, node.path};
  try {
    if (work.executor == Executor::sms) {
      if (node.trace == nullptr) open.copy_kernel = trace_of_copy_kernel(node.transfers);
      plan_launch(open, node, node.trace != nullptr ? *node.trace : *open.copy_kernel);
      work.plan = &*open.plan;
    } else if (work.executor == Executor::front_end) {
      work.nanoseconds = inline_nanoseconds(node.transfers, machine_.gpu);
    } else if (work.executor != Executor::none) {
      run.chip.host_link().prepare(id, work.executor, node.transfers);
    }
  } catch (...) {
    run.nodes.erase(id);
    throw;
  }
  return work;
}

void TimedDevice::plan_launch(OpenNode& open, const DeviceNode& node, const TraceFile& trace) {
  Running& run = *running_;
  const TraceInfo& info = trace.info();
  const uint32_t share = std::cmp_less(info.header.sms, machine_.sms) ? info.header.sms : 0;
  const LaunchChanges* const changes = node.changes;
  const Occupancy occupancy =
      compute_occupancy(share_of(machine_.gpu, info.header),
                        changes != nullptr && changes->resources ? *changes->resources : info.header.shape);
  const size_t known_programs = run.lines.programs.size();
  std::optional<GpuConfig> changed_gpu;
  if (changes != nullptr && changes->reallocates_registers)
    changed_gpu.emplace(machine_.gpu).sm.register_bank_conflicts.set("false");
  LaunchPlan& plan = open.plan.emplace(
      LaunchPlan{trace, occupancy, TimedProgram(info.program, changed_gpu ? *changed_gpu : machine_.gpu, run.lines)});
  if (run.lines.programs.size() != known_programs) run.chip.renumber(run.lines);
  if (share != 0) {
    plan.context = node.context;
    plan.may_use_sm = run.shares.of(node.context, share, info.header.shape.blocks_per_cluster());
  }
  open.counts_all = node.counts_all;
  if (run.governor) open.tensor_use = tensor_use_of(info.program);
  if (node.trace == nullptr) return;
  if (options_.sample_interval_ns > 0) open.sampler.emplace(options_);
  for (int sm = 0; options_.observe && sm < machine_.sms; ++sm)
    plan.observers.push_back(&open.observers.emplace_back(plan, sm, machine_.sms, *options_.observe));
  for (int sm = 0; changes != nullptr && !changes->runs_ahead.empty() && sm < machine_.sms; ++sm)
    plan.run_aheads.push_back(&open.run_aheads.emplace_back(plan.program, changes->runs_ahead, changes->bytes_ahead));
}

// Every step ends at a multiple of the longest lookahead, whatever lookahead the engine uses.
bool TimedDevice::run_until(Cycle time, bool stops_at_rest) {
  Running& run = *running_;
  const Cycle lookahead = machine_.lookahead();
  const bool visits_every_window = options_.sample_interval_ns > 0 || options_.watch;
  const auto count_news = [&] { return run.frontend.newly_started.size() + run.frontend.newly_ended.size(); };
  const size_t known_news = count_news();
  while (run.now < time && !run.was_stopped) {
    const Cycle next = run.engine.next_time();
    if (next == kNever) {
      if (!run.frontend.is_idle()) throw KernelError("{}", run.chip.describe_deadlock());
      return false;
    }
    run.now = std::min(round_up((visits_every_window ? run.now : next) + 1, lookahead),
                       round_up(run.now + 1, run.clock.step()));
    if (run.engine.run_until(run.now)) after_step();
    if (count_news() != known_news || (stops_at_rest && is_at_rest())) break;
  }
  return !run.was_stopped;
}

void TimedDevice::take_samples() {
  Running& run = *running_;
  for (auto& [id, open] : run.nodes) {
    if (!open.sampler || run.counted_from(id) == kNever) continue;
    const Cycle origin = run.counted_from(id);
    if (open.sampler->is_due(nanoseconds_at(run.now) - nanoseconds_at(origin)))
      open.sampler->add(run.now - origin, run.counters_of(id));
  }
}

// The oldest launch that is running stands for all: it gives the operands, and gets the governor's counts.
void TimedDevice::govern() {
  Running& run = *running_;
  if (!run.governor) return;
  const double now_ns = nanoseconds_at(run.now);
  if (!run.governor->is_due(now_ns)) return;
  const Counters so_far = run.chip.counters(run.now);
  Activity activity = {so_far};
  NodeId running = kNoNode;
  for (const auto& [id, open] : run.nodes) {
    const Frontend::Times& times = run.frontend.times(id);
    if (!open.plan || times.start == kNever || times.end != kNever) continue;
    activity.operands = open.plan->trace.info().header.operands;
    activity.tensor_input_bits = open.tensor_use.input_bits;
    activity.uses_wgmma = open.tensor_use.is_wgmma;
    running = id;
    break;
  }
  Unit& account = run.chip.scheduler();
  const ChargeScope charge(account, running);
  run.clock.scale(run.now,
                  run.governor->govern(run.now, now_ns, activity, running != kNoNode ? &account.counters : nullptr));
}

void TimedDevice::after_step() {
  Running& run = *running_;
  if (options_.sample_interval_ns > 0) take_samples();
  if (options_.watch && run.now / options_.watch_cycles != (run.now - machine_.lookahead()) / options_.watch_cycles)
    run.was_stopped = !options_.watch(run.now, counters_by_unit(run.now));
  if (run.now % run.clock.step() != 0) return;
  run.clock.follow_load(run.now, run.chip.tensor_cycles());
  govern();
}

void TimedDevice::run_to_end() {
  while (run_until(kNever)) {
  }
}

TimedDevice::News TimedDevice::take_news() {
  return {std::exchange(running_->frontend.newly_started, {}), std::exchange(running_->frontend.newly_ended, {})};
}

NodeId TimedDevice::failed_node() const {
  const Running& run = *running_;
  if (const NodeId thrower = run.chip.failed_node(); thrower != kNoNode) return thrower;
  // In a deadlock, launches that started later may only be waiting for the first.
  const auto turn_of = [&](const auto& node) {
    const Frontend::Times& times = run.frontend.times(node.first);
    return std::pair(times.end != kNever, times.start);
  };
  return std::min_element(run.nodes.begin(), run.nodes.end(),
                          [&](const auto& a, const auto& b) { return turn_of(a) < turn_of(b); })
      ->first;
}

Cycle TimedDevice::now() const { return running_->now; }
double TimedDevice::nanoseconds_at(Cycle cycle) const { return running_->clock.nanoseconds_at(cycle); }
bool TimedDevice::was_stopped() const { return running_->was_stopped; }
bool TimedDevice::is_idle() const { return running_->frontend.is_idle(); }
ChipCounters TimedDevice::counters_by_unit(Cycle time) const { return running_->chip.counters_by_unit(time); }

double TimedDevice::progress_of(NodeId node) const {
  const std::optional<LaunchPlan>& plan = running_->nodes.at(node).plan;
  if (!plan) return 0;
  return running_->chip.warp_and_thread_instructions(node).first / (plan->trace.info().warp_instructions + 1.0);
}

KernelTiming TimedDevice::close(NodeId node) {
  Running& run = *running_;
  OpenNode& open = run.nodes.at(node);
  const Frontend::Times& times = run.frontend.times(node);
  const Cycle start = std::min(times.start, run.now);
  const Cycle end = std::min(times.end, run.now);
  KernelTiming timing = {start, end - start, nanoseconds_at(end) - nanoseconds_at(start)};
  std::tie(timing.warp_instructions, timing.thread_instructions) = run.chip.warp_and_thread_instructions(node);
  if (open.plan) timing.occupancy = open.plan->occupancy;
  timing.counters = run.counters_of(node);
  timing.counters[Counter::queued_write_sectors] = run.chip.queued_write_sectors_of(node);
  timing.busiest_sm_cycles =
      open.counts_all ? run.chip.busiest_sm_cycles(run.now) : run.chip.busiest_sm_cycles_of(node, run.now);
  timing.clock_scale = run.clock.mean_scale(start, end);
  if (timing.counters[Counter::tensor_active] != 0 && !run.governor) {
    const Cycle recovered = std::clamp(run.chip.first_gpc_at_full_clock(node, machine_), start, end);
    const double nanoseconds = nanoseconds_at(end) - nanoseconds_at(recovered);
    timing.cycles_of_faster_gpc = std::llround(nanoseconds * machine_.gpu.chip.sm_clock / 1000) - (end - recovered);
  }
  if (open.sampler) {
    open.sampler->add(end - std::min(end, run.counted_from(node)), timing.counters);
    timing.samples = std::move(open.sampler->samples);
    timing.sample_interval_ns = open.sampler->interval_ns;
  }
  if (!open.observers.empty()) {
    Observation observation = Observer::gather(open.observers);
    for (Span& span : observation.spans) span.start -= start, span.end -= start;
    timing.observation = std::make_shared<Observation>(std::move(observation));
  }
  run.nodes.erase(node);
  run.chip.close_account(node, run.nodes.empty() ? run.next_node : run.nodes.begin()->first);
  if (timing.warp_instructions >= kInstructionsWorthTrimming) run.engine.trim();
  return timing;
}

bool TimedDevice::is_at_rest() const {
  const Running& run = *running_;
  return run.frontend.runs_nothing() && run.chip.scheduler().holds_no_launch() &&
         run.engine.rests_but_for(machine_.block_scheduler());
}

void TimedDevice::keep(StateArchive& archive) {
  Running& run = *running_;
  archive(run.lines.code, run.lines.constants, run.lines.programs);
  run.chip.renumber(run.lines);
  archive(run.clock, run.engine, run.shares, run.now, run.next_node);
}

// In place, since the units hold references.
void TimedDevice::take_caches(const WarmState& caches, bool whole_lines) {
  std::ranges::copy(caches.l2, warm_.l2.begin());
  std::ranges::copy(caches.translations, warm_.translations.begin());
  for (SectoredCache& slice : warm_.l2) slice.settle(whole_lines);
  for (Tlb& translations : warm_.translations) {
    for (auto& [region, ready] : translations) ready = 0;
  }
}

void TimedDevice::warm(const Footprint& footprint) { warpglass::warm(warm_, machine_, footprint); }
void TimedDevice::warm(AddressRange range) { warpglass::warm(warm_, machine_, range); }
void TimedDevice::flush() { warpglass::flush(warm_); }
void TimedDevice::require_page_walks(std::span<const uint64_t> regions) {
  warpglass::require_page_walks(warm_, regions);
}
void TimedDevice::plant_dirty_lines(double mebibytes) { warpglass::plant_dirty_lines(warm_, machine_, mebibytes); }

}  // namespace warpglass
