#include "model/frontend/sm_shares.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass {
namespace {

constexpr int kSmsFromOneGpc = 8;

}  // namespace

const std::vector<bool>& SmShares::of(uint64_t context, uint32_t sms, uint32_t cluster_blocks) {
  std::vector<bool>& share = shares_[{context, sms}];
  if (share.empty()) share = take(sms);
  std::map<int, uint32_t> by_cluster_group;
  for (size_t sm = 0; sm < share.size(); ++sm) {
    if (share[sm] && ++by_cluster_group[places_[sm].cluster_group] == cluster_blocks) return share;
  }
  throw InputError("a cluster of {} blocks fits in no GPC of the {} SMs of its green context", cluster_blocks, sms);
}

// As the driver does it: eight SMs from each GPC in turn. Once all SMs are given out, further contexts share them with
// earlier ones.
std::vector<bool> SmShares::take(uint32_t sms) {
  size_t free = 0;
  for (const auto& [group, group_sms] : free_by_cluster_group_) free += group_sms.size();
  if (free < sms) {
    free_by_cluster_group_.clear();
    for (size_t sm = 0; sm < places_.size(); ++sm) free_by_cluster_group_[places_[sm].cluster_group].push_back(sm);
  }
  std::vector<bool> share(places_.size());
  while (sms != 0) {
    std::vector<size_t>& largest = std::ranges::max_element(free_by_cluster_group_, {}, [](const auto& group) {
                                     return group.second.size();
                                   })->second;
    for (int taken = 0; taken < kSmsFromOneGpc && sms != 0 && !largest.empty(); ++taken, --sms, largest.pop_back())
      share[largest.back()] = true;
  }
  return share;
}

}  // namespace warpglass
