#include "live/timekeeper.h"

#include "report/json_report.h"

namespace warpglass::live {
namespace {

class OwnTimekeeper : public Timekeeper {
 public:
  OwnTimekeeper(const GpuConfig& gpu, const RunOptions& options, bool times, check::CheckReport report)
      : run_(gpu, options), times_(times), report_(std::move(report)) {}

  Path next_trace_path() override { return folder_.path() / std::to_string(traces_++); }
  void add(IssuedNode issued) override {
    if (times_) run_.add(std::move(issued));
  }
  double end_of(const std::vector<size_t>& nodes) override { return run_.end_of(nodes); }
  void flush_l2() override { run_.flush_l2(); }
  void leave_out(const std::string& what) override { run_.leave_out(what); }
  std::string results() override { return results_json(run_.results()); }
  void add_findings(size_t launch, check::LaunchFindings found) override { report_.add(launch, std::move(found)); }
  check::CheckSummary findings() override { return report_.summary(); }

 private:
  TemporaryFolder folder_;
  size_t traces_ = 0;
  LiveRun run_;
  bool times_;
  check::CheckReport report_;
};

}  // namespace

std::unique_ptr<Timekeeper> make_own_timekeeper(const GpuConfig& gpu, const RunOptions& options, bool times,
                                                check::CheckReport report) {
  return std::make_unique<OwnTimekeeper>(gpu, options, times, std::move(report));
}

}  // namespace warpglass::live
