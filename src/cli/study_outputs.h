#pragma once

#include "cli/command.h"
#include "run/run.h"

namespace warpglass::cli {

// --detail, --report and --timeline of a simulation.
class StudyOutputs {
 public:
  void declare(Arguments& arguments);

  // Asks for what the outputs need. A path that cannot be written is refused here, before the simulation.
  void prepare(const std::vector<LaunchInput>& inputs, const GpuConfig& gpu, const std::string& json,
               RunOptions& options);
  void write_timeline(RunResult& run);
  void write_report(const RunResult& run, const Path& input) const;

 private:
  bool detail_ = false;
  std::string report_;
  std::string timeline_;
  int64_t timeline_sm_ = -1;
  std::optional<AtomicFile> timeline_file_;
};

}  // namespace warpglass::cli
