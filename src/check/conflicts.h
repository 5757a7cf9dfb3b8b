// Sets each access of a cluster beside the earlier ones to the same bytes.
#pragma once

#include "check/hazards.h"
#include "emu/monitor.h"

namespace warpglass::check {

// What the clusters of a launch share.
struct LaunchState {
  std::vector<Site> sites;
  ShadowMemory global;
  HazardLog log;
};

class ConflictFinder {
 public:
  ConflictFinder(LaunchState& launch, emu::Cluster& cluster, HappensBefore& order);

  void start() { shared_.clear(); }

  // An access is begin(), its bytes in any pieces, and end(). `knows` is what happens before it. One that is not
  // checked only releases and acquires.
  void begin(const AccessRecord& access, bool is_shared, bool is_checked, WarpOrder& warp, const Knowledge& knows);
  void add(Address address, uint32_t bytes, uint8_t lane = kAnyLane);
  void add_lanes(const emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes);
  void end();
  // It is to an mbarrier, whatever its instruction.
  void treat_as_mbarrier() { is_mbarrier_ = true; }

  // Once the instruction has stored: a race between writes is milder if it left the value as it was.
  void judge_overwritten_values() {
    if (!overwritten_.empty()) report_overwritten();
  }

 private:
  static constexpr uint8_t kAnyLane = 0xff;       // a word that no one lane owns
  static constexpr uint8_t kSeveralLanes = 0xfe;  // read it

  // What this access makes of a history, which holds for every word that has it.
  struct Step {
    uint64_t access = 0;
    History from = 0, to = 0;
    uint8_t bytes = 0;
    bool depends_on_word = false;  // one of these three is set
    std::optional<HazardCase> write_race;
    std::optional<AccessRecord> own_write, own_read;  // of this warp, since some of its lanes last synchronised
  };

  const Step& step_from(History history, uint8_t bytes, Address address);
  void make_step(Step& step, Address address);
  void add_words(Address address, uint32_t count, uint8_t bytes, uint8_t lane);
  void drop_oldest_record();
  bool happens_before(const AccessRecord& earlier) const;
  bool are_both_atomic(const AccessRecord& a, const AccessRecord& b) const;
  const AccessRecord* last_observer_in(std::span<const AccessRecord> history, uint8_t bytes) const;
  std::optional<Hazard> hazard_with(const AccessRecord& earlier, bool is_ordered, Address address) const;
  std::optional<Hazard> missing_fence(const AccessRecord& earlier, Address address) const;
  bool replaces(const AccessRecord& earlier, bool is_ordered) const;
  void check_word(const Step& step, Address address, ShadowMemory::WordLanes last, uint8_t lane);
  void check_lanes(const AccessRecord& earlier, uint8_t earlier_lane, uint8_t lane, Address address);
  void check_collisions(const emu::Warp& warp, const emu::LaneAccesses& accesses, LaneMask lanes);
  void report(Hazard hazard, const std::optional<AccessRecord>& earlier, Address address);
  void report_overwritten();
  uint32_t rank_of(const AccessRecord& access) const { return access.warp / cluster_.blocks[0].warps.size(); }
  uint32_t value_at(const HazardCase& word, uint8_t bytes) const;

  struct Overwritten {
    HazardCase race;
    uint8_t bytes;
    uint32_t value;
  };

  LaunchState& launch_;
  emu::Cluster& cluster_;
  HappensBefore& order_;
  ShadowMemory shared_;
  std::array<Step, 64> steps_;
  std::vector<AccessRecord> kept_;
  std::vector<Overwritten> overwritten_;

  // Of the access under way.
  uint64_t accesses_ = 0;
  AccessRecord access_;
  const Site* site_ = nullptr;
  bool is_shared_ = false;
  bool is_checked_ = false;
  bool is_mbarrier_ = false;
  ShadowMemory* memory_ = nullptr;
  WarpOrder* warp_ = nullptr;
  const Knowledge* knows_ = nullptr;
  History first_own_history_ = 0;
  bool lanes_collide_ = false;
  std::vector<std::shared_ptr<const Release>> acquired_;
};

}  // namespace warpglass::check
