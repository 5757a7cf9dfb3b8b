// Runs a launch's clusters in rounds. In a round each runs a slice on any thread; then, on one, their pages go to the
// trace and their ordered accesses are served by virtual time. No order here depends on the number of threads.
#pragma once

#include <memory>
#include <queue>
#include <vector>

#include "base/thread_pool.h"
#include "emu/machine/cluster.h"

namespace warpglass::emu {

class Grid {
 public:
  // `writer` may be null.
  Grid(const Launch& launch, const EmulationOptions& options, ThreadPool& pool, TraceWriter* writer);

  // Gives the warp instructions of the trace.
  uint64_t run();

 private:
  // Room for one resident cluster.
  struct alignas(64) Place {
    uint64_t cluster_index = 0;
    uint64_t time = 0;  // at which it starts; then the furthest that it has come
    bool runnable = false;
    Cluster* cluster = nullptr;  // only while it has begun and not finished
    Cluster::Outcome outcome = Cluster::Outcome::finished;
    uint64_t executed = 0;  // in this round
    bool progressed = false;
    uint64_t seen_progress = 0;
    uint64_t recorded = 0;
    std::vector<BlockRecorder> outboxes;
    std::vector<Address> uncounted_words;
  };

  // A parked warp; or, without one, a place that has come free.
  struct Request {
    uint64_t time;
    uint64_t order;
    Place* place;
    Warp* warp;

    bool operator<(const Request& other) const { return std::tie(other.time, other.order) < std::tie(time, order); }
  };

  // Clusters that a thread made. It takes the one that it used last, whose registers are still in its cache.
  struct alignas(64) Workshop {
    std::vector<std::unique_ptr<Cluster>> made;
    std::vector<Cluster*> idle;
  };

  void admit(Place& place);
  void wake(Place& place);
  void run_slices(Place& place, Workshop& workshop, uint32_t slice, size_t count);
  void collect(Place& place);
  void serve_requests();
  void serve(const Request& request);
  void review_postponed_polls();
  void check_progress(const std::vector<Place*>& ran);
  [[noreturn]] void report_deadlock() const;
  std::string describe_waits() const;
  void report_progress();

  const Launch& launch_;
  const EmulationOptions& options_;
  ThreadPool& pool_;
  TraceWriter* writer_;
  std::vector<Place> places_;
  std::vector<Workshop> workshops_;
  std::vector<Place*> runnable_;
  std::priority_queue<Request> requests_;
  std::vector<Request> postponed_;  // patient polls whose words have not changed
  uint64_t reviewed_stores_ = 0;
  uint32_t vain_releases_ = 0;  // of those polls, since the last store
  uint64_t admitted_ = 0;
  uint64_t finished_ = 0;
  uint64_t executed_ = 0;
  uint64_t executed_at_last_finish_ = 0;
  uint64_t recorded_ = 0;
  uint64_t now_ = 0;
  uint64_t time_of_progress_ = 0;
  uint32_t repeating_rounds_ = 0;
};

}  // namespace warpglass::emu
