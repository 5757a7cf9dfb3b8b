#pragma once

#include <array>

#include "base/thread_pool.h"
#include "model/engine/unit.h"

namespace warpglass {

// Runs units in windows of `span` cycles. No message sent in a window arrives in it, so within one the units are
// independent and run in parallel. The result is the same for any number of threads and any valid span.
class Engine {
 public:
  static constexpr int kMostThreads = 64;

  // Ids run from 0 without gaps. Units that are listed together tend to share a thread.
  Engine(std::vector<Unit*> units, Cycle span, ThreadPool& threads);

  // Runs every window that ends by `limit`. Returns false once nothing is left to happen.
  bool run_until(Cycle limit);
  // The start of the next window in which a unit runs, or kNever.
  Cycle next_time() const { return window_ == kNever ? kNever : window_ * span_; }
  // For a unit that was given work from outside. `time` is not before the last limit.
  void wake(UnitId id, Cycle time);
  // Whether no message is on its way, and no other unit than this has anything to do.
  bool rests_but_for(UnitId id) const;

  void keep(StateArchive& archive);

 private:
  void run_window();
  void run_unit(Unit& unit, int thread);
  void collect_batches(UnitId id, const Outlet& clock);

  std::vector<Unit*> units_;
  Cycle span_;
  ThreadPool& threads_;
  Window window_ = 0;  // the next to run
  std::vector<Inbox> inboxes_;
  std::vector<Window> due_;  // by unit, the next window in which it must run
  std::vector<Unit*> active_;
  // Two sets take turns: one fills while the other is collected.
  std::array<std::vector<Outlet>, 2> outlets_;
  int filling_ = 0;
  std::vector<uint64_t> senders_;  // by unit, the threads that hold a batch for it
};

}  // namespace warpglass
