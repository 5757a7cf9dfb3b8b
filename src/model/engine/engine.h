#pragma once

#include <array>

#include "base/thread_pool.h"
#include "model/engine/unit.h"

namespace warpglass {

// Runs units in windows of `lookahead` cycles. No message sent in a window arrives in it, so within one the units are
// independent and run in parallel. The result is the same for any number of threads and any valid lookahead.
class Engine {
 public:
  static constexpr int kMostThreads = 64;

  // Ids run from 0 without gaps. Units that are listed together tend to share a thread.
  Engine(std::vector<Unit*> units, Cycle lookahead, ThreadPool& threads);
  ~Engine();

  // Runs every window that ends by `limit`. Returns false once nothing is left to happen.
  bool run_until(Cycle limit);
  // The start of the next window in which a unit runs, or kNever.
  Cycle next_time() const { return window_ == kNever ? kNever : window_ * lookahead_; }
  // For a unit that was given work from outside. `time` is not before the last limit.
  void wake(UnitId id, Cycle time);
  // Whether no message is on its way, and no other unit than this has anything to do.
  bool rests_but_for(UnitId id) const;

  // See Unit::trim().
  void trim();
  void keep(StateArchive& archive);

 private:
  struct Share;
  struct Task;

  Outlet filing_outlet();
  void run_window();
  void run_in_parallel();
  void deliver(size_t share, uint64_t turn);
  Window list_due_units(size_t share);
  void offer_due_units(size_t share, Outlet& outlet);
  void run_alone();
  void run_offered_units(size_t own_share, Outlet& outlet);
  void run_unit(const Task& task, Outlet& outlet);

  Cycle lookahead_;
  ThreadPool& threads_;
  std::vector<Outlet::Seat> seats_;  // by id
  std::vector<Inbox> inboxes_;       // by share
  std::vector<Unit*> seated_;        // by seat; null between shares
  std::vector<Window> due_;          // by seat, the next window in which the unit must run if no message comes
  std::unique_ptr<Share[]> shares_;
  // By thread. Two sets take turns: one fills while the other is delivered.
  std::array<std::vector<Outlet>, 2> outlets_;
  // What follows changes in every window.
  alignas(64) Window window_ = 0;  // the next to run
  uint64_t turn_ = 0;              // the windows that have run in parallel
  bool has_batches_ = false;       // of the last turn, still to be delivered
  bool was_busy_ = false;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  size_t failed_seat_ = 0;
};

}  // namespace warpglass
