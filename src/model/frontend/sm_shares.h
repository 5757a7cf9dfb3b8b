#pragma once

#include <map>
#include <vector>

#include "gpu/occupancy.h"
#include "model/engine/time.h"

namespace warpglass {

// Gives each green context its SMs when it first launches. A capture says how many those are, but not which.
class SmShares {
 public:
  explicit SmShares(std::vector<SmPlace> places) : places_(std::move(places)) {}

  // By SM, whether it is the context's. Throws InputError if no GPC of the share holds such a cluster.
  const std::vector<bool>& of(uint64_t context, uint32_t sms, uint32_t cluster_blocks);

  void keep(StateArchive& archive);

 private:
  std::vector<bool> take(uint32_t sms, uint32_t at_a_time);

  const std::vector<SmPlace> places_;
  std::map<int, std::vector<size_t>> free_by_cluster_group_;
  std::map<std::pair<uint64_t, uint32_t>, std::vector<bool>> shares_;
};

}  // namespace warpglass
