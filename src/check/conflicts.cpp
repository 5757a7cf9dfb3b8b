#include "check/conflicts.h"

#include <algorithm>
#include <cstring>

#include "emu/instructions/lane_data.h"

namespace warpglass::check {
namespace {

constexpr uint64_t kSharedShadowBudget = 256 << 20;
constexpr uint32_t kWordBytes = ShadowMemory::kWordBytes;
constexpr uint8_t kWholeWord = 0xf;
// Of accesses that are not ordered among themselves. A word of global memory may have thousands of readers.
constexpr size_t kLongestSharedHistory = 72;
constexpr size_t kLongestGlobalHistory = 8;

}  // namespace

ConflictFinder::ConflictFinder(LaunchState& launch, emu::Cluster& cluster, HappensBefore& order)
    : launch_(launch), cluster_(cluster), order_(order), shared_(kSharedShadowBudget) {}

void ConflictFinder::begin(const AccessRecord& access, bool is_shared, bool is_checked, WarpOrder& warp,
                           const Knowledge& knows) {
  ++accesses_;
  access_ = access;
  site_ = &launch_.sites[access.instruction];
  is_shared_ = is_shared;
  is_checked_ = is_checked;
  is_mbarrier_ = false;
  memory_ = is_shared ? &shared_ : &launch_.global;
  memory_->stay_within_budget();
  warp_ = &warp;
  knows_ = &knows;
  first_own_history_ = memory_->next_history();
  lanes_collide_ = false;
}

void ConflictFinder::end() {
  for (const auto& flag : acquired_) order_.acquire(*warp_, *flag);
  acquired_.clear();
}

void ConflictFinder::add_lanes(const emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes) {
  const uint32_t bytes = accesses.operand.bytes;
  const bool owns_words =
      bytes >= kWordBytes && !site_->is_warp_wide && site_->async == AsyncKind::none && site_->scope == Scope::weak;
  // Neighbours with one address count as one.
  for (LaneMask left = lanes; left != 0;) {
    const int lane = emu::first_lane(left);
    bool is_alone = true;
    for (left &= left - 1; left != 0 && accesses.addresses[emu::first_lane(left)] == accesses.addresses[lane];
         left &= left - 1)
      is_alone = false;
    lanes_collide_ |= !is_alone;
    add(accesses.addresses[lane], bytes,
        !owns_words      ? kAnyLane
        : is_alone       ? lane
        : access_.writes ? kAnyLane
                         : kSeveralLanes);
  }
  if (lanes_collide_ && site_->scope == Scope::weak) check_collisions(warp, accesses, lanes);
}

void ConflictFinder::add(Address address, uint32_t bytes, uint8_t lane) {
  while (bytes != 0) {
    const uint32_t skipped = address % kWordBytes;
    const uint32_t room = ShadowMemory::kPageWords - address / kWordBytes % ShadowMemory::kPageWords;
    const uint32_t words = skipped == 0 ? std::min(bytes / kWordBytes, room) : 0;
    const uint32_t taken = words != 0 ? words * kWordBytes : std::min(bytes, kWordBytes - skipped);
    add_words(address - skipped, std::max(words, 1U), words != 0 ? kWholeWord : ((1 << taken) - 1) << skipped, lane);
    address += taken;
    bytes -= taken;
  }
}

inline void ConflictFinder::add_words(Address address, uint32_t count, uint8_t bytes, uint8_t lane) {
  ShadowMemory::Page& page = memory_->page_of(address);
  const uint32_t first = address / kWordBytes % ShadowMemory::kPageWords;
  const Step* step = nullptr;
  for (uint32_t word = first; word < first + count; ++word, address += kWordBytes) {
    if (step == nullptr || step->from != page.histories[word]) step = &step_from(page.histories[word], bytes, address);
    ShadowMemory::WordLanes& last = page.lanes[word];
    if (step->depends_on_word) {
      check_word(*step, address, last, lane);
      if (!access_.writes && step->own_read && last.reader != lane && lane != kAnyLane) {
        last.reader = kSeveralLanes;
        page.histories[word] = step->to;
        continue;
      }
    }
    (access_.writes ? last.writer : last.reader) = lane;
    page.histories[word] = step->to;
  }
}

inline const ConflictFinder::Step& ConflictFinder::step_from(History history, uint8_t bytes, Address address) {
  Step& step = steps_[(history + bytes) * 0x9e3779b1 >> 26];
  if (step.access == accesses_ && step.from == history && step.bytes == bytes) return step;
  step.access = accesses_;
  step.from = history;
  step.bytes = bytes;
  make_step(step, address);
  return step;
}

void ConflictFinder::make_step(Step& step, Address address) {
  step.write_race.reset();
  step.own_write.reset();
  step.own_read.reset();
  AccessRecord own = access_;
  own.bytes = step.bytes;
  std::span<const AccessRecord> history = memory_->records_of(step.from);
  const size_t length_before = history.size();
  // Another lane of this access has been at the word, and is its last record.
  if (step.from >= first_own_history_) {
    lanes_collide_ |= (history.back().bytes & step.bytes) != 0;
    own.bytes |= history.back().bytes;
    own.release = history.back().release;
    history = history.first(history.size() - 1);
  }

  kept_.clear();
  uint8_t written = 0;
  uint32_t last_release = 0;
  const AccessRecord* const last_observer = last_observer_in(history, step.bytes);
  for (const AccessRecord& stored : history) {
    AccessRecord earlier = stored;
    const uint8_t common = earlier.bytes & step.bytes;
    const bool is_ordered = common != 0 && happens_before(earlier);
    const bool was_observed = &stored < last_observer && earlier.writes && are_both_atomic(earlier, *last_observer);
    if (common != 0 && (earlier.writes || own.writes) && !was_observed) {
      const std::optional<Hazard> hazard = hazard_with(earlier, is_ordered, address);
      const bool may_be_equal = hazard && !is_ordered && earlier.writes && own.writes && !site_->is_atomic &&
                                !is_mbarrier_ && !launch_.sites[earlier.instruction].is_atomic &&
                                site_->async != AsyncKind::remote_store;
      if (may_be_equal && is_checked_)
        step.write_race = {*hazard, earlier, access_, is_shared_ ? Space::shared : Space::global};
      if (hazard && !may_be_equal) report(*hazard, earlier, address + std::countr_zero(common));
    }
    if (common != 0 && earlier.agent == own.agent && earlier.cluster == own.cluster && order_.is_warp(own.agent) &&
        earlier.epoch >= warp_->all_synced)
      (earlier.writes ? step.own_write : step.own_read) = earlier;
    if (earlier.writes) written |= earlier.bytes;
    if (earlier.writes && common != 0) last_release = earlier.release;
    if (common != 0 && replaces(earlier, is_ordered)) earlier.bytes &= ~step.bytes;
    if (earlier.bytes != 0) kept_.push_back(earlier);
  }
  step.depends_on_word = step.write_race || step.own_write || step.own_read;

  const bool reads = !own.writes || site_->is_atomic;
  if (is_shared_ && reads && (step.bytes & ~written) != 0 && step.from < first_own_history_ && !shared_.has_forgotten())
    report(is_mbarrier_ ? Hazard::mbarrier_uninitialised : Hazard::unwritten_read, std::nullopt,
           address + std::countr_zero(step.bytes));
  const std::shared_ptr<const Release>& flag = memory_->release_at(last_release);
  if (flag && site_->acquires && (acquired_.empty() || acquired_.back() != flag)) acquired_.push_back(flag);
  if (own.writes && own.release == 0 && (site_->may_release || site_->is_atomic))
    own.release = memory_->add_release(
        Release::joined(site_->is_atomic ? flag : nullptr, site_->may_release ? warp_->release : nullptr));

  if (kept_.size() >= (is_shared_ ? kLongestSharedHistory : kLongestGlobalHistory)) {
    if (!own.writes && !site_->acquires && kept_.size() == length_before) return static_cast<void>(step.to = step.from);
    drop_oldest_record();
  }
  kept_.push_back(own);
  step.to = memory_->add(kept_);
}

// Plain writes stay, and so does the last write, which carries the releases.
void ConflictFinder::drop_oldest_record() {
  const auto last_write = std::ranges::find(kept_.rbegin(), kept_.rend(), true, &AccessRecord::writes);
  const auto oldest = std::ranges::find_if(kept_, [&](const AccessRecord& record) {
    return !record.writes || (launch_.sites[record.instruction].scope != Scope::weak && &record != &*last_write);
  });
  kept_.erase(oldest != kept_.end() ? oldest : kept_.begin());
}

bool ConflictFinder::happens_before(const AccessRecord& earlier) const {
  const VectorClock& clock = earlier.cluster == access_.cluster ? knows_->seen : knows_->observed[earlier.cluster];
  return earlier.epoch <= clock[earlier.agent];
}

// "Morally strong", in the words of the memory model.
bool ConflictFinder::are_both_atomic(const AccessRecord& a, const AccessRecord& b) const {
  const Scope narrower = std::min(launch_.sites[a.instruction].scope, launch_.sites[b.instruction].scope);
  return narrower == Scope::gpu || (narrower == Scope::block && a.cluster == b.cluster && rank_of(a) == rank_of(b));
}

// The atomic writes that an atomic read has seen come before all that follows it, even with no fence: the last block
// to count itself may reset the counter. Gives the first record if there is no such read.
const AccessRecord* ConflictFinder::last_observer_in(std::span<const AccessRecord> history, uint8_t bytes) const {
  for (size_t at = site_->scope == Scope::gpu ? 0 : history.size(); at-- > 0;) {
    const AccessRecord& read = history[at];
    if (launch_.sites[read.instruction].acquires && (read.bytes & bytes) == bytes && happens_before(read)) return &read;
  }
  return history.data();
}

std::optional<Hazard> ConflictFinder::hazard_with(const AccessRecord& earlier, bool is_ordered, Address address) const {
  const Site& before = launch_.sites[earlier.instruction];
  if (are_both_atomic(earlier, access_)) return std::nullopt;
  if (is_ordered) return missing_fence(earlier, address);
  if (is_mbarrier_ || before.is_mbarrier) return Hazard::mbarrier_unordered_use;
  if (before.async != AsyncKind::none) return Hazard::in_flight;
  if (before.scope != Scope::weak && site_->scope != Scope::weak) return Hazard::race_of_narrow_scope;
  const bool is_flag =
      ((before.polls && !earlier.writes) || (site_->polls && !access_.writes)) && site_->async == AsyncKind::none;
  // In shared memory, a volatile store looks like a plain one.
  if (is_flag) return is_shared_ ? std::nullopt : std::optional(Hazard::race_on_plain_flag);
  // Where a tensor is smaller than its block, Triton has spare warps load it too, and they drop what they get.
  const bool is_plain_load = (!earlier.writes || !access_.writes) && site_->async == AsyncKind::none;
  const bool is_in_block = earlier.cluster == access_.cluster && rank_of(earlier) == rank_of(access_);
  return !is_shared_ && is_plain_load && is_in_block ? Hazard::race_of_global_load : Hazard::race;
}

std::optional<Hazard> ConflictFinder::missing_fence(const AccessRecord& earlier, Address address) const {
  const Site& before = launch_.sites[earlier.instruction];
  if (is_mbarrier_ || before.is_mbarrier) return std::nullopt;
  const auto lacks = [&](const VectorClock& clock) { return earlier.epoch > clock[earlier.agent]; };
  const bool is_remote = earlier.cluster != access_.cluster;
  if (site_->is_in_async_proxy() && !before.is_in_async_proxy() &&
      lacks(is_remote    ? knows_->remote_proxy_fenced[earlier.cluster]
            : is_shared_ ? knows_->shared_proxy_fenced
                         : knows_->global_proxy_fenced)) {
    return !earlier.writes                   ? Hazard::proxy_fence_after_read
           : before.async != AsyncKind::none ? Hazard::proxy_fence_after_copy
                                             : Hazard::proxy_fence;
  }
  // Only a plain load can find a stale line in L1.
  if (is_remote) {
    const bool uses_l1 = !access_.writes && site_->scope != Scope::gpu && !site_->is_in_async_proxy();
    return uses_l1 && lacks(knows_->acquired[earlier.cluster]) ? std::optional(Hazard::acquire_fence) : std::nullopt;
  }
  if (!earlier.writes || before.async != AsyncKind::none || rank_of(earlier) == rank_of(access_) ||
      !lacks(knows_->flushed))
    return std::nullopt;
  return is_shared_ && address >> emu::kRankShift == rank_of(earlier) ? Hazard::release_fence_of_own_shared
                                                                      : Hazard::release_fence;
}

// Whether whatever conflicts with the earlier access from now on also conflicts with this one.
bool ConflictFinder::replaces(const AccessRecord& earlier, bool is_ordered) const {
  const Site& before = launch_.sites[earlier.instruction];
  if (access_.writes && site_->scope == Scope::weak) return true;
  if (before.acquires && !site_->acquires) return false;
  const bool follows = is_ordered || (earlier.agent == access_.agent && earlier.cluster == access_.cluster);
  return follows && access_.writes >= earlier.writes && site_->scope <= before.scope &&
         site_->is_in_async_proxy() <= before.is_in_async_proxy();
}

void ConflictFinder::check_word(const Step& step, Address address, ShadowMemory::WordLanes last, uint8_t lane) {
  if (step.write_race) {
    Overwritten& word = overwritten_.emplace_back(Overwritten{
        *step.write_race, static_cast<uint8_t>(step.bytes & step.write_race->earlier.value_or(AccessRecord()).bytes)});
    word.race.address = address;
    word.value = value_at(word.race, word.bytes);
  }
  if (lane == kAnyLane) return;
  if (step.own_write) check_lanes(*step.own_write, last.writer, lane, address);
  if (step.own_read && access_.writes) check_lanes(*step.own_read, last.reader, lane, address);
}

void ConflictFinder::check_lanes(const AccessRecord& earlier, uint8_t earlier_lane, uint8_t lane, Address address) {
  if (earlier_lane == kAnyLane || (earlier_lane == lane && lane != kSeveralLanes) ||
      launch_.sites[earlier.instruction].scope != Scope::weak)
    return;
  const auto lanes_of = [](uint8_t one, LaneMask active) { return one == kSeveralLanes ? active : 1U << one; };
  const LaneMask both = lanes_of(earlier_lane, earlier.active) | lanes_of(lane, access_.active);
  const auto have_met = [&](const std::array<Epoch, kWarpLanes>& since) {
    return (emu::lanes_where([&](int one) { return since[one] > earlier.epoch; }) & both) == both;
  };
  if (have_met(warp_->synced)) return;
  const bool ran_apart =
      (earlier.active & access_.active) == 0 &&
      (emu::lanes_where([&](int one) { return warp_->converged[one] > earlier.epoch; }) & access_.active) == 0;
  report(ran_apart ? Hazard::race_of_lanes : Hazard::race_of_converged_lanes, earlier, address);
}

// Lanes of one store that give one address different values.
void ConflictFinder::check_collisions(const emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes) {
  if (!accesses.operand.stored) return;
  const emu::LaneData data = {accesses.operand.bytes};
  while (lanes != 0) {
    const int first = emu::first_lane(lanes);
    const LaneMask alike =
        lanes & emu::lanes_where([&](int lane) { return accesses.addresses[lane] == accesses.addresses[first]; });
    lanes &= ~alike;
    const emu::LaneData::Bytes value = data.of_lane(warp, *accesses.operand.stored, first);
    for_each_bit(alike & (alike - 1), [&](int lane) {
      if (std::memcmp(value.data(), data.of_lane(warp, *accesses.operand.stored, lane).data(), data.bytes) != 0)
        report(Hazard::race_of_lanes, access_, accesses.addresses[lane]);
    });
  }
}

void ConflictFinder::report(Hazard hazard, const std::optional<AccessRecord>& earlier, Address address) {
  if (is_checked_) launch_.log.add({hazard, earlier, access_, is_shared_ ? Space::shared : Space::global, address});
}

uint32_t ConflictFinder::value_at(const HazardCase& word, uint8_t bytes) const {
  uint32_t value = 0;
  for_each_bit(bytes, [&](int byte) {
    const Address address = word.address + byte;
    const char* at = nullptr;
    if (word.space == Space::shared) {
      at = cluster_.block_at(address >> emu::kRankShift).shared.read(address & emu::kSharedOffsetMask, 1);
    } else {
      const emu::Segment& segment = cluster_.global.segment_of(address);
      at = segment.content + (address - segment.address);
    }
    value = value << 8 | static_cast<uint8_t>(*at);
  });
  return value;
}

void ConflictFinder::report_overwritten() {
  for (Overwritten& word : overwritten_) {
    if (value_at(word.race, word.bytes) == word.value) word.race.hazard = Hazard::race_of_equal_values;
    launch_.log.add(word.race);
  }
  overwritten_.clear();
}

}  // namespace warpglass::check
