#pragma once

#include "emu/bind/operands.h"

namespace warpglass::emu {

struct Op;

// `lanes` are those that passed the guard; never none.
using Handler = void (*)(const Op&, Registers&, LaneMask lanes);

// One instruction, ready to run.
struct Op {
  Handler run = nullptr;  // null: nothing to compute
  const void* closure = nullptr;
  Source<bool> guard;
  uint32_t cost = 0;       // on the virtual clock that orders blocks; covers the span
  uint16_t span = 1;       // itself, and the instructions after it that need no work at all
  uint8_t step_words = 0;  // see WarpRecorder::step
  uint8_t effect = 0;      // 1 if a loop that runs it is more than a wait
  bool special = false;    // one of the next three holds
  bool controls = false;   // the handler issues the instruction itself, and may move or block the warp
  bool ordered = false;    // served in turn with the other clusters' ordered accesses
  bool polls = false;      // its result decides whether a wait loop goes round again
  bool patient = false;    // a poll whose turns cannot be erased, so it is not served again until its words change
  bool awaits = false;     // records the stores that it saw
  bool performs = true;    // false: only its addresses matter
  uint8_t poison = 0;      // what a store that is not performed leaves in the shadow of memory
};

// Registers by slot, then predicates, in one numbering for the analyses.
struct Places {
  static constexpr int kFirstPredicate = 336;
  static constexpr int kBarrierResult = kFirstPredicate + 15;  // where UPT would be
  static constexpr int kCount = kFirstPredicate + 16;
  static constexpr int kMostRanges = 10;

  struct Range {
    uint16_t first;
    uint16_t count;
  };

  std::array<Range, kMostRanges> ranges;
  int size = 0;

  void add(int first, int count) { ranges.at(size++) = {static_cast<uint16_t>(first), static_cast<uint16_t>(count)}; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (int range = 0; range < size; ++range) {
      for (int index = 0; index < ranges[range].count; ++index) visit(ranges[range].first + index);
    }
  }
};

enum class Flow : uint8_t { next, branch, call, indirect, indirect_call, return_to_caller, stop };

// What an instruction does to memory, as far as its text says.
struct MemoryUse {
  static constexpr uint8_t kGlobal = 1;
  static constexpr uint8_t kShared = 2;
  static constexpr uint8_t kLocal = 4;

  uint8_t reads = 0;
  uint8_t writes = 0;
  uint8_t always_reads = 0;  // to steer itself, as TMA reads a tensor map
  bool strong = false;       // volatile, or relaxed or more at any scope
  bool gpu_scope = false;    // and meant for other blocks to see
  bool atomic = false;
  bool swaps = false;  // CAS or EXCH
  bool adds_floats = false;
};

// What the analyses know of an instruction.
struct Facts {
  Places results;
  Places values;    // sources that matter only if the results or the stored data do
  Places steering;  // sources that reach the trace
  Flow flow = Flow::next;
  bool conditional = false;  // a transfer that some lanes may not take, whatever the guard
  uint32_t target = 0;
  bool always_runs = false;  // its handler runs even if its values are not needed, and then looks at Op::performs
  bool lane_local = false;   // a lane reads no other lane's registers
  MemoryUse memory;
};

}  // namespace warpglass::emu
