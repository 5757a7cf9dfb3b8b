#include "model/block_scheduler.h"

#include <utility>

#include "model/first_wave.h"
#include "model/frontend/frontend.h"
#include "model/hosting/placement_policy.h"
#include "workload/stream_order.h"

namespace warpglass {
namespace {

// A rank is an SM's fullness, then its last turn, then its number.
constexpr int kSmBits = 13;
constexpr int kFullnessShift = 56;

UnitId sm_of(uint64_t rank) { return rank % (1 << kSmBits); }

}  // namespace

BlockScheduler::BlockScheduler(const Machine& machine, std::span<const LaunchPlan> launches)
    : Unit(machine.block_scheduler()),
      machine_(machine),
      slots_per_sm_(machine.gpu.sm.blocks),
      placement_(names_object(machine.gpu, machine.gpu.launch.block_placement)
                     ? std::make_unique<PlacementPolicy>(machine.gpu, counters)
                     : nullptr),
      frontend_(std::make_unique<Frontend>(machine, *this)),
      sms_(machine.sms),
      assignments_(machine.sms * slots_per_sm_),
      blocks_running_(assignments_.size()) {
  StreamOrder order;
  for (const LaunchPlan& launch : launches)
    frontend_->submit({.plan = &launch, .path = {.latency = 0}}, order.add(launch.trace.info().header.stream), 0);
}

BlockScheduler::~BlockScheduler() = default;

void BlockScheduler::enqueue(NodeId node, const LaunchPlan& plan, bool awaits_prerequisites, Cycle now) {
  launches_[node] = {
      .plan = &plan, .awaits_prerequisites = awaits_prerequisites, .blocks_by_sm = std::vector<uint8_t>(sms_.size())};
  progress_.resize(std::max<size_t>(progress_.size(), node + 1));
  if (placement_) {
    const ChargeScope charge(*this, node);
    placement_->launch_began(node, plan);
  }
  LaunchQueue& queue = queues_[plan.context];
  queue.nodes.push(node);
  if (queue.nodes.size() != 1) return;
  retry_at_ = now;
  begin_launch(queue);
}

void BlockScheduler::begin_launch(LaunchQueue& queue) {
  std::vector<std::vector<UnitId>>& groups = queue.groups;
  groups.clear();
  queue.first_wave.clear();
  queue.next_group = 0;
  const LaunchPlan& launch = *launches_.at(queue.nodes.front()).plan;
  const uint32_t cluster_blocks = launch.shape().blocks_per_cluster();
  // The hardware's order: the SMs outside the large clusters, then GPC by GPC.
  std::map<int, std::vector<UnitId>> by_turn;
  for (int sm = 0; sm < machine_.sms; ++sm) {
    const SmPlace& place = machine_.sm_places[sm];
    if (!launch.may_use_sm.empty() && !launch.may_use_sm[sm]) continue;
    by_turn[place.is_unclustered ? -place.cluster_group : (place.gpc + machine_.gpcs - 1 - last_gpc_) % machine_.gpcs]
        .push_back(sm);
  }
  for (const auto& [turn, group] : by_turn) {
    if (groups.empty() || cluster_blocks > 1) groups.emplace_back();
    groups.back().insert(groups.back().end(), group.begin(), group.end());
    for (const UnitId sm : group) sms_[sm].last_turn = ++turns_;
  }
  std::erase_if(groups, [&](const std::vector<UnitId>& group) { return group.size() < cluster_blocks; });
}

Cycle BlockScheduler::run(std::span<const Message> arrivals, Cycle end) {
  for (const Message& message : arrivals) {
    advance_to(message.time);
    receive(message);
  }
  advance_to(end);
  return next_action();
}

void BlockScheduler::receive(Message message) {
  if (message.kind == MessageKind::copy_done)
    return frontend_->copy_ended(message.node, message.carried(), message.time);
  Launch& launch = launches_.at(message.node);
  switch (message.kind) {
    case MessageKind::warps_done:
      sms_[message.source].warps -= launch.plan->shape().warps_per_block();
      sms_[message.source].registers -= launch.plan->occupancy.block_registers;
      --launch.blocks_by_sm[message.source];
      retry_at_ = message.time;
      return;
    case MessageKind::block_triggered:
      return count_trigger(message.node, message.time);
    case MessageKind::writes_landed:
      launch.blocks_awaiting_writes -= number_of(message.tag);
      launch.last_write = std::max(launch.last_write, message.carried());
      return end_if_done(message.node, message.time);
    default:
      message.time = completions_.take(message.time, ticks_in(machine_.gpu.launch.block_interval));
      finishing_.push(message);
  }
}

Cycle BlockScheduler::next_action() const {
  return std::min({queues_.empty() ? kNever : retry_at_, finishing_.empty() ? kNever : finishing_[0].time,
                   frontend_->next_event()});
}

void BlockScheduler::advance_to(Cycle end) {
  for (Cycle now = next_action(); now < end; now = next_action()) {
    if (!finishing_.empty() && finishing_[0].time == now) {
      finish_block(finishing_.pop());
    } else if (frontend_->next_event() == now) {
      frontend_->handle_event();
    } else {
      place(now);
    }
  }
}

// The split between L1 and shared memory changes only in an empty SM. A block joins others only under a carve-out that
// is at least its own.
[[gnu::always_inline]] inline bool BlockScheduler::has_room(const Launch& launch, UnitId id) const {
  const SmState& sm = sms_[id];
  const SmConfig& config = machine_.gpu.sm;
  const Occupancy& needs = launch.plan->occupancy;
  return sm.blocks == 0 ||
         (sm.blocks < slots_per_sm_ && launch.blocks_by_sm[id] < needs.blocks_by_threads &&
          std::cmp_less_equal(sm.warps + launch.plan->shape().warps_per_block(), *config.warps) &&
          std::cmp_less_equal(sm.registers + needs.block_registers, *config.registers) &&
          needs.carveout_bytes <= sm.carveout_bytes && sm.shared_bytes + needs.block_shared_bytes <= sm.carveout_bytes);
}

// Adds those with room to `ranking_`.
void BlockScheduler::rank_sms(const Launch& launch, std::span<const UnitId> group) {
  for (const UnitId id : group) {
    if (!has_room(launch, id)) continue;
    const uint64_t turn = sms_[id].last_turn % (uint64_t{1} << (kFullnessShift - kSmBits));
    ranking_.push_back(uint64_t{sms_[id].warps} << kFullnessShift | turn << kSmBits | id);
  }
}

void BlockScheduler::plan_first_wave(LaunchQueue& queue, const LaunchPlan& plan) const {
  const std::vector<UnitId>& in_turn = queue.groups[0];
  if (std::ranges::any_of(in_turn, [&](UnitId id) { return sms_[id].blocks != 0; })) return;
  queue.first_wave = first_wave(
      machine_, in_turn, std::min<uint64_t>(plan.shape().clusters(), in_turn.size() * plan.occupancy.blocks_per_sm));
}

// Among the groups that have room, the first in turn whose SMs are emptiest.
std::optional<uint64_t> BlockScheduler::choose_sms(LaunchQueue& queue) {
  const Launch& launch = launches_.at(queue.nodes.front());
  const uint32_t count = launch.plan->shape().blocks_per_cluster();
  const uint64_t placed = progress_[queue.nodes.front()].placed;
  if (placed == 0 && count == 1) plan_first_wave(queue, *launch.plan);
  if (placed < queue.first_wave.size() && has_room(launch, queue.first_wave[placed])) {
    chosen_[0] = queue.first_wave[placed];
    return placed;
  }
  uint64_t best = UINT64_MAX;
  const size_t first_group = queue.next_group;
  for (size_t step = 0; step < queue.groups.size(); ++step) {
    const size_t index = (first_group + step) % queue.groups.size();
    ranking_.clear();
    rank_sms(launch, queue.groups[index]);
    if (ranking_.size() < count) continue;
    std::partial_sort(ranking_.begin(), ranking_.begin() + count, ranking_.end());
    if (ranking_[count - 1] >> kFullnessShift >= best) continue;
    best = ranking_[count - 1] >> kFullnessShift;
    for (uint32_t rank = 0; rank < count; ++rank) chosen_[rank] = sm_of(ranking_[rank]);
    queue.next_group = index + 1;
  }
  return best != UINT64_MAX ? std::optional(placed) : std::nullopt;
}

std::optional<uint64_t> BlockScheduler::choose_by_policy(const LaunchQueue& queue, Cycle now) {
  const NodeId node = queue.nodes[0];
  const Launch& launch = launches_.at(node);
  const uint32_t count = launch.plan->shape().blocks_per_cluster();
  ranking_.clear();
  for (const std::vector<UnitId>& group : queue.groups) {
    const size_t before = ranking_.size();
    rank_sms(launch, group);
    if (ranking_.size() - before < count) ranking_.resize(before);
  }
  if (ranking_.empty()) return std::nullopt;
  std::ranges::sort(ranking_);
  std::vector<policy::SmWithRoom> sms(ranking_.size());
  std::ranges::transform(ranking_, sms.begin(), [&](uint64_t rank) {
    const UnitId id = sm_of(rank);
    return policy::SmWithRoom{id, static_cast<uint32_t>(machine_.sm_places[id].gpc), sms_[id].warps, sms_[id].blocks};
  });
  const ChargeScope charge(*this, node);
  const bool is_chip_empty = std::ranges::all_of(sms_, [](const SmState& sm) { return sm.blocks == 0; });
  const std::optional<PlacementPolicy::Placement> placement = placement_->place(node, sms, now, is_chip_empty);
  if (!placement) return std::nullopt;
  const std::vector<UnitId>& group = *std::ranges::find_if(
      queue.groups, [&](const std::vector<UnitId>& each) { return std::ranges::count(each, placement->sm) != 0; });
  chosen_[0] = placement->sm;
  for (uint32_t rank = 1, next = 0; rank < count; ++next) {
    if (sms[next].sm != placement->sm && std::ranges::count(group, sms[next].sm) != 0) chosen_[rank++] = sms[next].sm;
  }
  return placement->cluster;
}

void BlockScheduler::place(Cycle now) {
  for (auto& [context, queue] : queues_) {
    if (const std::optional<uint64_t> cluster = placement_ ? choose_by_policy(queue, now) : choose_sms(queue))
      return place_cluster(queue, *cluster, now);
  }
  retry_at_ = kNever;
}

void BlockScheduler::place_cluster(LaunchQueue& queue, uint64_t cluster, Cycle now) {
  const NodeId node = queue.nodes.front();
  Launch& launch = launches_.at(node);
  const LaunchPlan& plan = *launch.plan;
  const LaunchConfig& config = machine_.gpu.launch;
  const uint32_t count = plan.shape().blocks_per_cluster();
  Progress& progress = progress_[node];
  if (progress.placed++ == 0) frontend_->started(node, progress.start = now);
  BlockAssignment assignment = {
      .launch = &plan,
      .cluster = cluster,
      .node = node,
      .parameters_in_l2 = frontend_->has_lost_parameters(node)
                              ? progress.start + machine_.cycles_in(machine_.gpu.graph.parameter_latency)
                              : 0,
      .preload_start = frontend_->preload_start(node),
      .awaits_prerequisites = launch.awaits_prerequisites};
  Cycle start = count > 1 ? cluster_starts_.take(now, ticks_in(config.cluster_interval)) : now;
  for (uint32_t rank = 0; rank < count; ++rank) {
    SmState& sm = sms_[chosen_[rank]];
    assignment.seats[rank] = {chosen_[rank], static_cast<uint16_t>(std::countr_zero(sm.free_slots))};
    sm.free_slots &= sm.free_slots - 1;
    if (sm.blocks++ == 0) sm.carveout_bytes = plan.occupancy.carveout_bytes;
    sm.warps += plan.shape().warps_per_block();
    sm.registers += plan.occupancy.block_registers;
    sm.shared_bytes += plan.occupancy.block_shared_bytes;
    sm.last_turn = ++turns_;
    ++launch.blocks_by_sm[chosen_[rank]];
    start = std::max(start, sm.next_start);
  }
  blocks_running_[index_of(assignment.seats[0])] = count;
  charge(node);
  for (; assignment.rank < count; ++assignment.rank) {
    const BlockSeat seat = assignment.seats[assignment.rank];
    assignment.carveout_bytes = sms_[seat.sm].carveout_bytes;
    assignments_[index_of(seat)] = assignment;
    sms_[seat.sm].next_start = start + config.sm_block_interval;
    send(seat.sm, start + config.link_latency, {.tag = MessageTag(seat.slot), .kind = MessageKind::start_block});
  }
  if (progress.placed < plan.shape().clusters()) return;
  if (plan.shape().grid.count() > sms_.size()) last_gpc_ = machine_.sm_places[chosen_[0]].gpc;
  queue.nodes.pop();
  if (!queue.nodes.empty()) return begin_launch(queue);
  queues_.erase(plan.context);
}

// Every launch empties L1 in all SMs, also under the blocks of others.
void BlockScheduler::announce_launch(bool empties_constants, Cycle now) {
  charge(kNoNode);
  for (UnitId id = 0; id < static_cast<UnitId>(sms_.size()); ++id) {
    if (sms_[id].blocks != 0)
      send(id, now + machine_.gpu.launch.link_latency,
           {.amount = empties_constants, .kind = MessageKind::other_launch});
  }
}

void BlockScheduler::release(NodeId node, Cycle now) {
  const auto launch = launches_.find(node);
  if (launch == launches_.end()) return;
  launch->second.awaits_prerequisites = false;
  charge(node);
  for (UnitId id = 0; id < static_cast<UnitId>(sms_.size()); ++id) {
    // It must not overtake the start of a block.
    const Cycle arrival = std::max(now, sms_[id].next_start) + machine_.gpu.launch.link_latency;
    for_each_bit(~sms_[id].free_slots, [&](uint16_t slot) {
      if (assignments_[index_of({id, slot})].node == node)
        send(id, arrival, {.tag = MessageTag(slot), .kind = MessageKind::release_block});
    });
  }
}

void BlockScheduler::finish_block(const Message& done) {
  launches_.at(done.node).blocks_awaiting_writes += (done.amount & kWritesInFlight) != 0 ? 1 : 0;
  if ((done.amount & kHadTriggered) == 0) count_trigger(done.node, done.time);
  const BlockAssignment& assignment = assignments_[index_of({done.source, static_cast<uint16_t>(number_of(done.tag))})];
  if (--blocks_running_[index_of(assignment.seats[0])] != 0) return;
  for (const BlockSeat seat : std::span(assignment.seats).first(assignment.launch->shape().blocks_per_cluster())) {
    SmState& sm = sms_[seat.sm];
    --sm.blocks;
    sm.shared_bytes -= assignment.launch->occupancy.block_shared_bytes;
    sm.free_slots |= uint64_t{1} << seat.slot;
  }
  if (placement_) {
    const ChargeScope charge(*this, done.node);
    placement_->cluster_ended(done.node, {assignment.cluster, assignment.seats[0].sm}, done.time);
  }
  ++progress_[done.node].finished;
  retry_at_ = progress_[done.node].end = done.time;
  end_if_done(done.node, done.time);
}

void BlockScheduler::count_trigger(NodeId node, Cycle now) {
  Launch& launch = launches_.at(node);
  if (++launch.triggered_blocks == launch.plan->shape().grid.count()) frontend_->triggered(node, now);
}

void BlockScheduler::end_if_done(NodeId node, Cycle now) {
  const Launch& launch = launches_.at(node);
  if (progress_[node].finished < launch.plan->shape().clusters() || launch.blocks_awaiting_writes != 0) return;
  const Cycle end = std::max(
      progress_[node].end, launch.last_write - std::min<Cycle>(launch.last_write, *machine_.gpu.launch.write_overlap));
  launches_.erase(node);
  frontend_->ended(node, end, now);
}

const BlockScheduler::Progress& BlockScheduler::progress(size_t launch) const {
  static const Progress none;
  return launch < progress_.size() ? progress_[launch] : none;
}

bool BlockScheduler::all_finished() const { return frontend_->is_idle(); }

}  // namespace warpglass
