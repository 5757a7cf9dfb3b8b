// One warp: its registers, and the splits into which divergence has cut it.
#pragma once

#include <map>
#include <vector>

#include "emu/bind/op.h"
#include "emu/machine/barriers.h"
#include "emu/machine/wait_loops.h"
#include "emu/memory/local_memory.h"
#include "emu/memory/store_ledger.h"
#include "trace/warp_recorder.h"

namespace warpglass::emu {

class Block;
class Cluster;

// Lanes that share a program counter. The running split is the warp's `active` and `pc`; the others are listed.
struct Split {
  enum class State : uint8_t {
    ready,
    converging,  // at BSYNC; the argument is the convergence barrier
    syncing,     // at WARPSYNC; the argument is its mask
    gathering,   // before a barrier, until the warp's other lanes have come
    held,        // past that barrier's instruction, which other lanes execute elsewhere
    sleeping,    // at a check of an mbarrier, until more phases than the argument have ended
  };

  LaneMask lanes = 0;
  uint32_t pc = 0;
  State state = State::ready;
  uint32_t argument = 0;
  const Mbarrier* barrier = nullptr;
};

class Warp : public Registers {
 public:
  enum class Status : uint8_t {
    running,
    yielded,
    between_splits,  // none can run
    at_barrier,
    parked,  // before an ordered access, until the grid's scheduler serves it
    exited,
  };

  static constexpr int kConvergenceBarriers = 16;

  void start(LaneMask lanes, uint64_t time);

  // Wakes the warp if what it waited for has happened.
  bool can_run() {
    if (status == Status::at_barrier && signal_->count >= awaited_count_) {
      clock = std::max(clock, signal_->time);
      status = Status::running;
    }
    if (status == Status::between_splits) switch_split();
    if (status == Status::yielded) status = Status::running;
    return status == Status::running;
  }

  // Records the instruction at `pc` and steps past it. Events added next belong to it.
  void issue(const Op& op, LaneMask lanes) {
    recorder->step(pc++, op.step_words, active, lanes);
    clock += op.cost;
    effects += op.effect;
  }

  // `lanes` go to `target`; the other active ones run on first.
  void jump(LaneMask lanes, uint32_t target) {
    if (lanes != active) return set_aside({lanes, target});
    pc = target;
  }

  // Takes lanes from the running split, and turns to another if that leaves none.
  void set_aside(const Split& split);
  void exit(LaneMask lanes);
  // Lets the other splits run first.
  void yield_split();
  // Merges splits whose wait is over; for when a convergence barrier has changed.
  void reconverge();
  // Lets lanes pass BSYNC without the rest, as hardware does when those sleep. False if none waited.
  bool release_converging_splits();

  // A barrier counts the warp once all its live lanes have come. If they have, issues the instruction and says so.
  bool gather(const Op& op, LaneMask lanes);
  void wait_for(const Signal& signal, uint32_t count);
  bool awaits(const Signal& signal) const { return signal_ == &signal; }

  // Before a poll: erases the iteration of a spin loop that led back here, if it failed.
  void erase_failed_spin(uint64_t signature);
  void erase_fruitless_turn(uint64_t signature) { erase_failed_spin(signature); }  // its name in version 0.1
  uint64_t signature_of(const Facts& facts, LaneMask lanes) const;

  const Split* sleeping_split() const;
  // Wakes that split, whose check then fails.
  void give_up_sleeping();

  uint32_t pc = 0;
  Status status = Status::exited;
  LaneMask live = 0;
  uint32_t effects = 0;
  uint64_t clock = 0;  // crude cycles, which only order the accesses of different blocks
  WarpRecorder* recorder = nullptr;
  Block* block = nullptr;
  Cluster* cluster = nullptr;
  uint32_t index = 0;  // in the block
  bool has_turn = false;
  bool gives_up = false;
  uint32_t barrier_result = 0;
  std::array<uint32_t, CountingBarrier::kKinds> arrivals = {};
  std::vector<Split> splits;
  std::array<LaneMask, kConvergenceBarriers> convergence = {};
  WaitLoops wait_loops;
  std::vector<Address> uncounted_words;            // of a polling atomic that changed nothing, and may yet be erased
  uint64_t most_instructions = 0;                  // that the recorder has held
  std::map<uint32_t, uint32_t> timed_clock_reads;  // so far, by offset
  LastPoll last_poll;
  LocalMemory local;

 private:
  void switch_split();
  void release(Split::State state, LaneMask lanes);
  LaneMask lanes_in(Split::State state) const;

  const Signal* signal_ = nullptr;
  uint32_t awaited_count_ = 0;
};

}  // namespace warpglass::emu
