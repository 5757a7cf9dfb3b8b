#pragma once

#include <deque>

#include "model/observation.h"
#include "model/sm/issue/warp.h"

namespace warpglass {

// Watches one SM run one launch. It changes nothing there, and shares nothing with other SMs, so neither the timing
// nor what it records depends on the threads. An SM that is not watched has none.
class Observer {
 public:
  Observer(const LaunchPlan& launch, UnitId sm, int sms, const ObserveOptions& options);

  void block_started(uint8_t slot, uint64_t index, Cycle now);
  void block_ended(uint8_t slot, Cycle time);
  // Before the warp's ready time moves on to `until`.
  void waited(const Warp& warp, Cycle until, Counter reason);
  // Before the same. The wait since it was ready counts as `not_selected`.
  void issued(const Warp& warp, Cycle now);
  void warp_left(const Warp& warp, Cycle now);
  void copied(const Warp& warp, const BulkTransfer& transfer, Cycle start, Cycle end);
  void multiplied(const Warp& warp, const TimedInstruction& instruction, Cycle start, Cycle end);
  void accessed_cache(const TimedInstruction& instruction, const Access& access, uint32_t sectors);

  InstructionTally& tally_of(const TimedInstruction& instruction);

  static Observation gather(const std::deque<Observer>& observers);

 private:
  struct Wait {
    Cycle start;
    Cycle end;
    Counter reason;
  };

  struct WarpRecord {
    std::vector<Wait> waits;  // since its last instruction
    const TimedInstruction* last = nullptr;
    Cycle first_seen = kNever;
    uint8_t mbarrier_scoreboards = 0;  // those that an mbarrier instruction raised last
    // By scoreboard, the last instruction that raised it for a result from memory, and when.
    std::array<std::pair<Cycle, const TimedInstruction*>, 8> raisers = {};
    uint32_t lanes = 0;                       // that it began with
    const TimedInstruction* split = nullptr;  // the branch since which some of them are idle
  };

  struct BlockRecord {
    Span span;
    std::vector<WarpRecord> warps;
  };

  // Keeps the first spans, and one that stands for the rest.
  struct SpanList {
    void add(const Span& span);

    size_t room;
    Span left_out;
    std::vector<Span> kept;
  };

  WarpRecord& record_of(const Warp& warp) { return blocks_[warp.block].warps[warp.number]; }
  void charge_waits(const Warp& warp, const TimedInstruction& instruction);
  void charge_cause(const WarpRecord& record, const TimedInstruction& waiter, const Wait& wait);
  void count_lanes(const Warp& warp, const TimedInstruction& instruction);
  void add_span(SpanKind kind, const Warp& warp, Cycle start, Cycle end, uint32_t amount, uint8_t variant = 0);

  const LaunchPlan& launch_;
  const UnitId sm_;
  const bool is_chosen_;
  const bool notes_clock_reads_;
  std::vector<BlockRecord> blocks_;
  // Much of a library's kernel never runs, so tallies are made as needed. The first is for no instruction.
  std::vector<uint32_t> tally_by_instruction_;
  std::vector<InstructionTally> tallies_;
  SpanList block_spans_;
  SpanList warp_spans_;
  std::vector<ClockRead> clock_reads_;
};

}  // namespace warpglass
