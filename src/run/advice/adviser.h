#pragma once

#include <mutex>

#include "run/advice/examination.h"
#include "run/advice/launch_gaps.h"

namespace warpglass {

// Keeps a specimen of each distinct kernel while a run goes on, and at its end examines those that matter. Threads may
// use it together, each for its own launches.
class Adviser {
 public:
  // A launch's kernel, and its specimen if it is to be one.
  struct Ticket {
    std::shared_ptr<KernelAdvice> advice;
    std::unique_ptr<advice::Specimen> specimen;
  };

  // As the launch starts. Without `caches`, all launches find them empty, and may come in any order.
  Ticket started(const TraceInfo& trace, const WarmState* caches);
  // With what the caller has filled in of the specimen, if the ticket has one.
  void ended(Ticket ticket, size_t position, double nanoseconds);
  void add_part(const Workload& workload, const RunResult& part) { gaps_.add(workload, part); }

  // Does nothing unless the options ask for advice.
  void advise(RunResult& run, const RunOptions& options);

 private:
  struct Kernel {
    size_t starts = 0;
    double timed_ns = 0;
    size_t position = 0;  // of the specimen
    std::unique_ptr<advice::Specimen> specimen;
  };

  // Of those that have a specimen, once there is no room for another.
  Kernel* first_to_go(size_t most_specimens);

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<KernelAdvice>> advice_by_key_;
  std::map<const KernelAdvice*, Kernel> kernels_;
  std::vector<Kernel*> with_specimens_;
  advice::LaunchGaps gaps_;
};

}  // namespace warpglass
