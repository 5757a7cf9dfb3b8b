#pragma once

#include "model/sm/issue/warp_set.h"

namespace warpglass {

// LDC, which has a cache of its own and takes one pass for each distinct address of its lanes.
class ConstantLoader {
 public:
  ConstantLoader(SmContext& context, WarpSet& warps, const FetchLines& lines);

  void load(WarpId id, const TimedInstruction& instruction, Payload payload);
  void fetched(uint32_t line);
  FetchCache& cache() { return cache_; }

  void keep(StateArchive& archive);

 private:
  struct WaitingLoad {
    PendingResult result;
    uint32_t line;
  };

  SmContext& context_;
  WarpSet& warps_;
  FetchCache cache_;
  Port port_;
  std::vector<WaitingLoad> waiting_;
};

}  // namespace warpglass
