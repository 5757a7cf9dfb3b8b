// A locality-aware block scheduler, after block CTA scheduling (Lee, Song, Moon, Kim, Seo, Cho and Ryu, HPCA 2014).
// Blocks with consecutive numbers often read the same data, so each SM takes a run of them, and they share its L1.
//
//   warpglass sim INPUT --plugin neighbours.cpp --set launch.block_placement=neighbours
#include <map>
#include <vector>

#include "plugin/policies.h"

namespace {

using namespace warpglass::policy;

class Neighbours : public BlockPlacement {
 public:
  using BlockPlacement::BlockPlacement;

  void launch_began(const Launch& launch) override {
    grids_[launch.id] = {std::vector<bool>(launch.clusters), std::vector<uint64_t>(site().sms), launch.clusters};
  }

  std::optional<Placement> place(const Launch& launch, uint64_t next, std::span<const SmWithRoom> sms,
                                 uint64_t /*cycle*/) override {
    Grid& grid = grids_.at(launch.id);
    const uint32_t sm = sms.front().sm;
    uint64_t cluster = grid.follower[sm];
    if (cluster % *run_ != 0 && cluster < launch.clusters && !grid.is_placed[cluster]) {
      ++beside_neighbour_;
    } else if (grid.next_run < launch.clusters) {
      cluster = grid.next_run;
      grid.next_run += *run_;
    } else {
      cluster = next;  // from another SM's run, so that this one does not idle
    }
    grid.is_placed[cluster] = true;
    grid.follower[sm] = cluster + 1;
    if (--grid.unplaced == 0) grids_.erase(launch.id);
    return Placement{cluster, sm};
  }

 private:
  struct Grid {
    std::vector<bool> is_placed;
    std::vector<uint64_t> follower;  // by SM, of the cluster that it got last
    uint64_t unplaced = 0;
    uint64_t next_run = 0;
  };

  Param<int> run_{this, "run", 4, "blocks", "consecutive ones that go to one SM", 1, 1 << 20};
  Counter beside_neighbour_{this, "beside_neighbour", "blocks", "placed on the SM that got the one before"};
  std::map<uint32_t, Grid> grids_;  // by launch
};

const bool registered = register_policy<Neighbours>("neighbours");

}  // namespace
