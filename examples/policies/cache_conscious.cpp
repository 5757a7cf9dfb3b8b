// Cache-conscious wavefront scheduling (Rogers, O'Connor and Aamodt, MICRO 2012). A warp that misses on a line which it
// had brought into L1 has lost locality. Its score rises, and crowds other warps out of the right to issue loads.
//
//   warpglass sim INPUT --plugin cache_conscious.cpp --set sm.warp_scheduler=cache_conscious
#include <algorithm>
#include <array>
#include <bitset>
#include <deque>
#include <unordered_map>
#include <vector>

#include "plugin/policies.h"

namespace {

using namespace warpglass::policy;

constexpr uint64_t kBaseScore = 100;
constexpr uint64_t kCyclesBetweenRankings = 16;

class CacheConscious : public WarpScheduler {
 public:
  using WarpScheduler::WarpScheduler;

  // Greedy, then oldest, among those that may issue.
  std::optional<size_t> pick(std::span<const Instruction> ready, uint64_t cycle) override {
    if (cycle >= next_ranking_) rank_warps(cycle);
    std::optional<size_t> chosen;
    for (size_t position = 0; position < ready.size(); ++position) {
      const Instruction& instruction = ready[position];
      if (instruction.reads_l1 && !may_load_[instruction.warp.slot]) continue;
      if (!chosen || instruction.follows_last) chosen = position;
    }
    if (!chosen) ++throttled_;
    return chosen;
  }

  void warp_started(const Warp& warp, uint64_t /*cycle*/) override {
    warps_[warp.slot] = {};
    resident_.push_back(warp.slot);
    next_ranking_ = 0;
  }

  void warp_ended(const Warp& warp, uint64_t /*cycle*/) override {
    std::erase(resident_, warp.slot);
    next_ranking_ = 0;
  }

  void l1_accessed(const Access& access) override {
    if (access.evicted) remember_victim(*access.evicted);
    if (access.hit || !access.warp) return;
    owners_[access.line.number] = access.warp->slot;
    WarpState& warp = warps_[access.warp->slot];
    if (std::erase(warp.victims, access.line) == 0) return;
    ++lost_locality_;
    warp.favoured_until = access.cycle + kBaseScore * *boost_;
  }

 private:
  struct WarpState {
    std::deque<Line> victims;
    uint64_t favoured_until = 0;  // its score falls by one each cycle until then
  };

  void remember_victim(Line line) {
    const auto owner = owners_.extract(line.number);
    if (!owner) return;
    std::deque<Line>& victims = warps_[owner.mapped()].victims;
    victims.push_back(line);
    if (std::ssize(victims) > victim_tags_) victims.pop_front();
  }

  // The warps share as much score as they would have without any loss. The highest scores are served first.
  void rank_warps(uint64_t cycle) {
    const auto score = [&](uint32_t slot) { return kBaseScore + std::max(warps_[slot].favoured_until, cycle) - cycle; };
    std::vector<uint32_t> ranking = resident_;
    std::ranges::stable_sort(ranking, std::greater(), score);
    may_load_.reset();
    for (uint64_t taken = 0; const uint32_t slot : ranking) {
      may_load_[slot] = taken < kBaseScore * resident_.size();
      taken += score(slot);
    }
    next_ranking_ = cycle + kCyclesBetweenRankings;
  }

  Param<int> boost_{this, "boost", 8, "warps", "that one which has just lost locality crowds out; 0 throttles none",
                    0,    1000};
  Param<int> victim_tags_{this, "victim_tags", 64, "lines", "evicted ones that each warp remembers", 1, 4096};
  Counter lost_locality_{this, "lost_locality", "misses", "on a line that the same warp had brought in"};
  Counter throttled_{this, "throttled", "cycles", "in which a sub-core held back all its ready warps"};
  std::array<WarpState, kWarpSlots> warps_;
  std::vector<uint32_t> resident_;                 // slots, oldest first
  std::unordered_map<uint64_t, uint32_t> owners_;  // of the lines in L1
  std::bitset<kWarpSlots> may_load_;
  uint64_t next_ranking_ = 0;
};

const bool registered = register_policy<CacheConscious>("cache_conscious");

}  // namespace
