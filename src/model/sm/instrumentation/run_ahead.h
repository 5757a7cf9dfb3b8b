#pragma once

#include <functional>

#include "model/engine/pool.h"
#include "model/sm/sm_context.h"

namespace warpglass {

// A what-if for one SM: chosen loads and copies act as if they had been issued earlier. Their requests travel as usual,
// but each counts as done as soon as no more than `most_bytes` are done ahead of their data. Those that fill the
// pipeline, before any data has come, could not have been earlier, and wait in full.
class RunAhead {
 public:
  // The loads of one warp, or the bulk copies of one block.
  class Window {
   public:
    using Finish = std::function<void(Cycle time)>;

    void issued(uint32_t bytes, Cycle now, Finish finish);
    void arrived(uint32_t bytes, Cycle time);

   private:
    friend class RunAhead;

    struct Waiting {
      uint32_t bytes = 0;
      uint32_t most_ahead = 0;
      Finish finish;
    };

    void finish_those_in_reach(Cycle time);

    uint64_t block_ = UINT64_MAX;
    uint32_t most_ahead_ = 0;
    bool is_filled_ = false;
    int64_t ahead_ = 0;
    Queue<Waiting> waiting_;
  };

  // `chosen` has an entry for each instruction, and must outlast this.
  RunAhead(const TimedProgram& program, const std::vector<bool>& chosen, uint32_t most_bytes)
      : first_(program.instructions()), chosen_(chosen), most_bytes_(most_bytes) {}

  bool covers(const TimedInstruction& instruction) const { return chosen_[&instruction - first_]; }
  Window& of_warp(WarpId id, const Block& block) { return window(id, block); }
  Window& of_block(uint8_t slot, const Block& block) { return window(kWarpSlots + slot, block); }

 private:
  Window& window(size_t index, const Block& block);

  const TimedInstruction* first_;
  const std::vector<bool>& chosen_;
  uint32_t most_bytes_;
  std::array<Window, kWarpSlots + kMostBlocksPerSm> windows_;
};

}  // namespace warpglass
