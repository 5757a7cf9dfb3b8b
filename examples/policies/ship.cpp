// Signature-based hit prediction (Wu, Jaleel, Hasenplaugh, Martonosi, Steely and Emer, MICRO 2011), on top of SRRIP. It
// learns which instructions bring in lines that are never used again, and makes those lines the next to leave.
//
//   warpglass sim INPUT --plugin ship.cpp --set l1.replacement=ship
#include <algorithm>
#include <vector>

#include "plugin/policies.h"

namespace {

using namespace warpglass::policy;

constexpr int kDistant = 3;
constexpr int kMostConfidence = 7;
constexpr uint32_t kInstructionBytes = 16;

class Ship : public Replacement {
 public:
  using Replacement::Replacement;

  void reused(const Access& /*access*/, uint32_t set, uint32_t way) override {
    Way& line = ways_of(set)[way];
    line.interval = 0;
    line.was_reused = true;
    confidence_[line.signature] = std::min(confidence_[line.signature] + 1, kMostConfidence);
    ++reuses_;
  }

  uint32_t victim(const Access& /*access*/, uint32_t set) override {
    const std::span<Way> ways = ways_of(set);
    const auto latest = std::ranges::max_element(ways, {}, &Way::interval);
    const int ageing = kDistant - latest->interval;
    for (Way& line : ways) line.interval += ageing;
    if (!latest->was_reused) confidence_[latest->signature] = std::max(confidence_[latest->signature] - 1, 0);
    return latest - ways.begin();
  }

  void inserted(const Access& access, uint32_t set, uint32_t way) override {
    const uint32_t signature = access.warp ? access.warp->pc / kInstructionBytes % *signatures_ : 0;
    const bool is_dead = confidence_[signature] == 0;
    ways_of(set)[way] = {is_dead ? kDistant : kDistant - 1, signature};
    if (is_dead) ++predicted_dead_;
  }

 private:
  struct Way {
    int interval = kDistant;
    uint32_t signature = 0;
    bool was_reused = false;
  };

  std::span<Way> ways_of(size_t set) { return std::span(ways_).subspan(set * site().ways, site().ways); }

  Param<int> signatures_{this, "signatures", 1024, "entries", "of the table that instructions hash into", 1, 1 << 20};
  Counter reuses_{this, "reuses", "accesses", "that found their line"};
  Counter predicted_dead_{this, "predicted_dead", "lines", "inserted as the next to leave"};
  std::vector<int> confidence_ = std::vector<int>(signatures_, 1);  // that a signature's lines are used again
  std::vector<Way> ways_ = std::vector<Way>(size_t{site().sets} * site().ways);
};

const bool registered = register_policy<Ship>("ship");

}  // namespace
