#include "model/frontend/sm_shares.h"

#include <algorithm>

#include "base/error.h"

namespace warpglass {

const std::vector<bool>& SmShares::of(uint64_t context, uint32_t sms, uint32_t cluster_blocks) {
  std::vector<bool>& share = shares_[{context, sms}];
  const auto holds_cluster = [&] {
    std::map<int, uint32_t> by_cluster_group;
    for (size_t sm = 0; sm < share.size(); ++sm) {
      if (share[sm] && ++by_cluster_group[places_[sm].cluster_group] == cluster_blocks) return true;
    }
    return false;
  };
  if (holds_cluster()) return share;
  share = take(sms, cluster_blocks > kGreenContextSmsPerGpc ? sms : kGreenContextSmsPerGpc);
  if (holds_cluster()) return share;
  throw InputError("a cluster of {} blocks fits in no GPC of the {} SMs of its green context", cluster_blocks, sms);
}

// From the GPCs with the most free SMs. Once all are given out, further contexts share them with earlier ones.
std::vector<bool> SmShares::take(uint32_t sms, uint32_t at_a_time) {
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
    for (uint32_t taken = 0; taken < at_a_time && sms != 0 && !largest.empty(); ++taken, --sms, largest.pop_back())
      share[largest.back()] = true;
  }
  return share;
}

}  // namespace warpglass
