#include "model/block_scheduler.h"

namespace warpglass {
namespace {

// An SM has this much room, and a block takes the share that its occupancy implies.
constexpr uint32_t kWholeSm = 1 << 20;

uint32_t thread_share(const LaunchPlan& launch) { return kWholeSm / launch.occupancy.blocks_by_threads; }
uint32_t slot_share(const LaunchPlan& launch) { return kWholeSm / launch.occupancy.blocks_by_slots; }

}  // namespace

BlockScheduler::BlockScheduler(const Machine& machine, std::span<const LaunchPlan> launches)
    : Unit(machine.block_scheduler()),
      machine_(machine),
      launches_(launches),
      slots_per_sm_(machine.gpu.sm.blocks),
      progress_(launches.size()),
      sms_(machine.sms, {kWholeSm, kWholeSm, UINT64_MAX}),
      assignments_(machine.sms * slots_per_sm_),
      blocks_running_(assignments_.size()) {
  begin_launch();
}

void BlockScheduler::begin_launch() {
  groups_.clear();
  next_group_ = 0;
  if (current_ == launches_.size()) return;
  const uint32_t cluster_blocks = launches_[current_].shape().blocks_per_cluster();
  // The hardware's order: the SMs outside the large clusters, then GPC by GPC, the one that they belong to last.
  std::map<int, std::vector<UnitId>> by_turn;
  for (int sm = 0; sm < machine_.sms; ++sm) {
    const SmPlace& place = machine_.sm_places[sm];
    by_turn[place.is_unclustered ? -place.cluster_group : place.gpc == 0 ? machine_.gpcs : place.gpc].push_back(sm);
  }
  for (const auto& [turn, group] : by_turn) {
    if (groups_.empty() || cluster_blocks > 1) groups_.emplace_back();
    groups_.back().insert(groups_.back().end(), group.begin(), group.end());
    for (const UnitId sm : group) sms_[sm].last_turn = ++turns_;
  }
  std::erase_if(groups_, [&](const std::vector<UnitId>& group) { return group.size() < cluster_blocks; });
}

Cycle BlockScheduler::run(std::span<const Message> arrivals, Cycle end) {
  for (Message message : arrivals) {
    advance_to(message.time);
    if (message.kind == MessageKind::warps_done) {
      sms_[message.source].thread_room += thread_share(launches_[message.tag]);
      retry_at_ = message.time;
    } else {
      message.time = completions_.take(message.time, ticks_in(machine_.gpu.launch.block_interval));
      finishing_.push(message);
    }
  }
  advance_to(end);
  return next_action();
}

Cycle BlockScheduler::next_action() const {
  return std::min(current_ == launches_.size() ? kNever : retry_at_, finishing_.empty() ? kNever : finishing_[0].time);
}

void BlockScheduler::advance_to(Cycle end) {
  for (Cycle now = next_action(); now < end; now = next_action()) {
    if (!finishing_.empty() && finishing_[0].time == now) {
      finish_block(finishing_.pop());
    } else {
      place(now);
    }
  }
}

bool BlockScheduler::stream_is_busy() const {
  const auto stream_of = [&](size_t launch) { return launches_[launch].trace.info().header.stream; };
  for (size_t earlier = 0; earlier < current_; ++earlier) {
    if (stream_of(earlier) == stream_of(current_) && progress_[earlier].finished < progress_[earlier].placed)
      return true;
  }
  return false;
}

// Among the groups that have room, the first in turn whose SMs are emptiest.
bool BlockScheduler::choose_sms(const LaunchPlan& launch) {
  const uint32_t count = launch.shape().blocks_per_cluster();
  const uint32_t threads = thread_share(launch);
  const uint32_t slot = slot_share(launch);
  uint64_t best = UINT64_MAX;
  const size_t first_group = next_group_;
  for (size_t step = 0; step < groups_.size(); ++step) {
    const size_t index = (first_group + step) % groups_.size();
    // Fullness, then the last turn, then the SM.
    ranking_.clear();
    for (const UnitId id : groups_[index]) {
      const SmState& sm = sms_[id];
      if (sm.thread_room >= threads && sm.slot_room >= slot)
        ranking_.push_back(uint64_t{kWholeSm - sm.thread_room} << 42 | sm.last_turn % (1 << 29) << 13 | id);
    }
    if (ranking_.size() < count) continue;
    std::partial_sort(ranking_.begin(), ranking_.begin() + count, ranking_.end());
    if (ranking_[count - 1] >> 42 >= best) continue;
    best = ranking_[count - 1] >> 42;
    for (uint32_t rank = 0; rank < count; ++rank) chosen_[rank] = ranking_[rank] % (1 << 13);
    next_group_ = index + 1;
  }
  return best != UINT64_MAX;
}

void BlockScheduler::place(Cycle now) {
  const LaunchPlan& launch = launches_[current_];
  const LaunchConfig& config = machine_.gpu.launch;
  Progress& progress = progress_[current_];
  const uint32_t count = launch.shape().blocks_per_cluster();
  if ((progress.placed == 0 && stream_is_busy()) || !choose_sms(launch)) {
    retry_at_ = kNever;
    return;
  }
  if (progress.placed == 0) progress.start = now;
  BlockAssignment assignment = {&launch, progress.placed++};
  Cycle start = now;
  for (uint32_t rank = 0; rank < count; ++rank) {
    SmState& sm = sms_[chosen_[rank]];
    assignment.seats[rank] = {chosen_[rank], static_cast<uint16_t>(std::countr_zero(sm.free_slots))};
    sm.free_slots &= sm.free_slots - 1;
    sm.thread_room -= thread_share(launch);
    sm.slot_room -= slot_share(launch);
    sm.last_turn = ++turns_;
    start = std::max(start, sm.next_start);
  }
  blocks_running_[index_of(assignment.seats[0])] = count;
  for (; assignment.rank < count; ++assignment.rank) {
    const BlockSeat seat = assignment.seats[assignment.rank];
    assignments_[index_of(seat)] = assignment;
    sms_[seat.sm].next_start = start + config.sm_block_interval;
    send(seat.sm, start + config.link_latency, {.tag = seat.slot, .kind = MessageKind::start_block});
  }
  if (progress.placed < launch.shape().clusters()) return;
  ++current_;
  begin_launch();
}

void BlockScheduler::finish_block(const Message& done) {
  const BlockAssignment& assignment = assignments_[index_of({done.source, static_cast<uint16_t>(done.tag)})];
  if (--blocks_running_[index_of(assignment.seats[0])] != 0) return;
  for (const BlockSeat seat : std::span(assignment.seats).first(assignment.launch->shape().blocks_per_cluster())) {
    sms_[seat.sm].slot_room += slot_share(*assignment.launch);
    sms_[seat.sm].free_slots |= uint64_t{1} << seat.slot;
  }
  Progress& progress = progress_[assignment.launch - launches_.data()];
  ++progress.finished;
  progress.end = done.time;
  retry_at_ = done.time;
}

bool BlockScheduler::all_finished() const {
  return current_ == launches_.size() && std::all_of(progress_.begin(), progress_.end(), [](const Progress& progress) {
           return progress.finished == progress.placed;
         });
}

}  // namespace warpglass
