// What can be wrong with a kernel, and the log of one launch's cases.
#pragma once

#include <map>
#include <optional>

#include "check/finding.h"
#include "check/load_spoiler.h"
#include "check/shadow_memory.h"

namespace warpglass::check {

// hazards.cpp has each one's severity and words.
enum class Hazard : uint8_t {
  race,
  race_of_global_load,  // with a write of its own block
  race_of_narrow_scope,
  race_of_equal_values,
  race_on_plain_flag,
  race_of_lanes,
  race_of_converged_lanes,
  release_fence,
  release_fence_of_own_shared,
  acquire_fence,
  in_flight,
  wgmma_registers,
  wgmma_fence,
  first_wgmma_fence,
  proxy_fence,
  proxy_fence_after_read,
  proxy_fence_after_copy,
  unwritten_read,
  outside_read,
  outside_write,
  mbarrier_uninitialised,
  mbarrier_unordered_use,
  mbarrier_excess_arrival,
  mbarrier_unseen_phase,
  exit_in_flight,
  exit_before_store_is_read,
  exit_before_remote_access,
  remote_access_before_start,
};

struct HazardCase {
  Hazard hazard = Hazard::race;
  std::optional<AccessRecord> earlier;
  std::optional<AccessRecord> later;  // none for a block's exit
  std::optional<Space> space;         // global or shared
  Address address = 0;
};

// Whether the output changes with what these reads give. If not, they are only warned of.
struct ReadsThatMatter {
  bool unwritten = false;
  bool racing = false;
};

class HazardLog {
 public:
  // Keeps the first case of each pair of instructions, and counts the warps' instructions that have one.
  void add(const HazardCase& found);
  void next_instruction() { ++executed_; }

  // Whether shared memory that the block had not written was read.
  bool has_unwritten_reads() const;
  const WarpLoads& racing_loads() const { return racing_loads_; }
  std::vector<Finding> findings(const LaunchHeader& header, const Program& program, const std::vector<Site>& sites,
                                ReadsThatMatter matter) const;

 private:
  struct Counted {
    HazardCase first;
    uint64_t count = 0;
    uint64_t last_seen_at = 0;
  };

  bool is_explained_by_race(const HazardCase& found) const;
  bool is_race_on_flag(const HazardCase& found, const std::vector<Site>& sites) const;

  std::map<std::tuple<uint32_t, uint32_t, bool>, Counted> cases_;
  WarpLoads racing_loads_;
  uint64_t executed_ = 1;
};

}  // namespace warpglass::check
