// A stride prefetcher with a reference prediction table (Baer and Chen, Supercomputing 1991), which has an entry for
// each load of each warp. It belongs in L1: a slice of L2 sees too few of a warp's lines to find their stride.
//
//   warpglass sim INPUT --plugin stride.cpp --set l1.prefetcher=stride
#include <vector>

#include "plugin/policies.h"

namespace {

using namespace warpglass::policy;

constexpr uint32_t kInstructionBytes = 16;

class Stride : public Prefetcher {
 public:
  using Prefetcher::Prefetcher;

  void accessed(const Access& access, Requests& requests) override {
    if (access.kind != AccessKind::load || !access.warp) return;
    const uint64_t load = uint64_t{access.warp->pc} / kInstructionBytes * kWarpSlots + access.warp->slot;
    Entry& entry = table_[load % table_.size()];
    if (entry.load != load) entry = {load, access.line};
    const int64_t stride = access.line - entry.last;
    if (stride == 0) return;
    const bool is_steady = stride == entry.stride;
    entry = {load, access.line, stride};
    if (!is_steady) return;
    ++steady_loads_;
    for (int ahead = 1; ahead <= degree_; ++ahead) requests.prefetch(access.line + ahead * stride, access.sectors);
  }

 private:
  struct Entry {
    uint64_t load = UINT64_MAX;
    Line last;
    int64_t stride = 0;
  };

  Param<int> degree_{this, "degree", 4, "strides", "how far ahead it fetches", 0, 64};
  Param<int> entries_{this, "entries", 1021, "loads", "that the table follows", 1, 1 << 20};
  Counter steady_loads_{this, "steady_loads", "loads", "that had the stride of the one before"};
  std::vector<Entry> table_ = std::vector<Entry>(entries_);
};

const bool registered = register_policy<Stride>("stride");

}  // namespace
