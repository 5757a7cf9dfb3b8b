// Static re-reference interval prediction (Jaleel, Theobald, Steely and Emer, ISCA 2010). A new line is expected to be
// used again late, and one that was hit soon, so a scan leaves the lines with reuse alone.
//
//   warpglass sim INPUT --plugin srrip.cpp --set l2.replacement=srrip
#include <algorithm>
#include <vector>

#include "plugin/policies.h"

namespace {

using namespace warpglass::policy;

class Srrip : public Replacement {
 public:
  using Replacement::Replacement;

  void reused(const Access& /*access*/, uint32_t set, uint32_t way) override {
    intervals_of(set)[way] = 0;
    ++reuses_;
  }

  uint32_t victim(const Access& /*access*/, uint32_t set) override {
    const std::span<int> intervals = intervals_of(set);
    const auto latest = std::max_element(intervals.begin(), intervals.end());
    const int ageing = distant() - *latest;
    for (int& interval : intervals) interval += ageing;
    return latest - intervals.begin();
  }

  void inserted(const Access& /*access*/, uint32_t set, uint32_t way) override {
    intervals_of(set)[way] = distant() - 1;
  }

 private:
  int distant() const { return (1 << bits_) - 1; }
  std::span<int> intervals_of(size_t set) { return std::span(intervals_).subspan(set * site().ways, site().ways); }

  Param<int> bits_{this, "bits", 2, "bits", "of a line's predicted re-reference interval; 1 is NRU", 1, 8};
  Counter reuses_{this, "reuses", "accesses", "that found their line"};
  std::vector<int> intervals_ = std::vector<int>(size_t{site().sets} * site().ways);
};

const bool registered = register_policy<Srrip>("srrip");

}  // namespace
