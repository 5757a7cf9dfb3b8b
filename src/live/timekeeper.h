#pragma once

#include "check/check_report.h"
#include "run/live_run.h"

namespace warpglass::live {

// Takes a program's work as it is issued, and says when it ends. Nodes are named by their positions.
class Timekeeper {
 public:
  virtual ~Timekeeper() = default;

  // Where to write the next launch's trace, which is then the timekeeper's to remove.
  virtual Path next_trace_path() = 0;
  virtual void add(IssuedNode issued) = 0;
  // In nanoseconds, when the last of them ends.
  virtual double end_of(const std::vector<size_t>& nodes) = 0;
  // What follows starts with nothing in L2.
  virtual void flush_l2() = 0;
  // Counts something that the total lacks; see Omissions.
  virtual void leave_out(const std::string& what) = 0;
  // The results file, of all so far.
  virtual std::string results() = 0;

  virtual void add_findings(size_t launch, check::LaunchFindings found) = 0;
  virtual check::CheckSummary findings() = 0;
};

// Times the work in this process.
std::unique_ptr<Timekeeper> make_own_timekeeper(const GpuConfig& gpu, const RunOptions& options, bool times,
                                                check::CheckReport report);

}  // namespace warpglass::live
