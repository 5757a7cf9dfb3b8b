// What each part of the model holds between nodes. A member that can change a later node's result belongs here, unless
// the start of a launch resets it; tests resume runs at every rest, and compare.
#include "base/state_archive.h"
#include "model/chip.h"
#include "model/engine/sm_clock.h"
#include "model/frontend/frontend.h"
#include "model/frontend/host_link.h"
#include "model/frontend/sm_shares.h"
#include "model/sm/issue/sub_core.h"
#include "model/sm/sm.h"

namespace warpglass {

template <class Item>
static void keep(StateArchive& archive, Queue<Item>& queue) {
  std::vector<Item> items;
  while (!queue.empty()) items.push_back(queue.pop());
  archive(items);
  for (const Item& item : items) queue.push(item);
}

void Engine::keep(StateArchive& archive) {
  archive(window_);
  for (const Outlet::Seat& seat : seats_) archive(due_[seat.number], *seated_[seat.number]);
}

void Unit::keep(StateArchive& archive) {
  archive(node_, counters, settled_, accounts_);
  if (archive.is_loading()) account_changed();
}

void SmClock::keep(StateArchive& archive) {
  archive(changes_, unscaled_mhz_, tensor_cycles_, tensor_used_at_);
  machine_.set_sm_clock(changes_.back().mhz);
}

void BlockScheduler::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(*frontend_, progress_, sms_, turns_, last_gpc_, completions_, cluster_starts_, retry_at_);
}

void Frontend::keep(StateArchive& archive) {
  nodes_.resize(archive.exchange(nodes_.size()));
  for (State& node : nodes_) {
    archive(node.work, node.times, node.triggered_at, node.completed_at, node.unmet_edges, node.open_prerequisites,
            node.is_dependent, node.is_released, node.has_lost_parameters, node.preload_start, node.ready_at,
            node.earliest_start, node.prerequisites_end, node.successors);
  }
  std::vector<Event> events;
  for (; !events_.empty(); events_.pop()) events.push_back(events_.top());
  archive(events, commands_, unfinished_, branches_under_way_, last_branch_arrival_);
  for (const Event& event : events) events_.push(event);
}

void SmShares::keep(StateArchive& archive) { archive(free_by_cluster_group_, shares_); }

void HostLink::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(lanes_, engines_);
}

void CopyEngine::keep(StateArchive& archive) { archive(staging_); }

void Sm::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(context_.now, context_.fill_ticks, context_.in_port, context_.out_port, context_.data_array, next_,
          guarded_off_lanes_, sub_cores_, pipes_, warps_.code_cache(), warps_.operand_cache(), mbarriers_, barriers_,
          load_store_, constants_, wgmma_, tma_, warp_starter_, next_sub_core_, residency_);
}

// At rest, no line is on its way.
void FetchCache::keep(StateArchive& archive) {
  archive(by_age_);
  for (uint32_t age = 0; age < by_age_.size(); ++age) archive(states_.at(by_age_[age]));
}

void Mbarriers::keep(StateArchive& archive) { archive(port_); }
void Barriers::keep(StateArchive& archive) { archive(port_); }
void LoadStoreUnit::keep(StateArchive& archive) {
  archive(queues_, context_.tag_stage, context_.has_unordered_accesses, l1, remote);
}
void RemoteShared::keep(StateArchive& archive) { archive(out_); }
void ConstantLoader::keep(StateArchive& archive) { archive(cache_, port_); }
void WgmmaUnit::keep(StateArchive& archive) { archive(busy_cycles_); }
void TmaEngine::keep(StateArchive& archive) { archive(intake_, requests_, last_sent_, prefetches_); }

void L1Cache::keep(StateArchive& archive) {
  set_carveout(archive.exchange(carveout_bytes_));
  archive(fences_, last_store_.line, last_store_.open_until, last_store_.sectors);
}

void SectoredCache::keep(StateArchive& archive) {
  archive.pass_bytes(storage_.data(), storage_.size());
  archive(generation_);
}

void Gpc::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(tlb_, recent_tlb_lookups_, in_, out_, slice_queues_, code_cache_);
}

void L2Slice::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(cache_, now_, tags_, far_tags_, data_, atomics_, far_link_, busy_before_, tags_before_, data_before_,
          writes_held_until_, last_write_done_);
}

void DramChannel::keep(StateArchive& archive) {
  Unit::keep(archive);
  archive(banks_, reads_, writes_, writing_, writes_are_next_, has_urgent_writes_, is_draining_, served_this_turn_,
          reads_owed_, idle_this_turn_, last_arrival_, bus_free_, bus_busy_, next_activation_);
}

}  // namespace warpglass
