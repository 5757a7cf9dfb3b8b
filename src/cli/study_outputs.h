#pragma once

#include "cli/command.h"
#include "run/run.h"

namespace warpglass::cli {

// The files of a simulation: --json, --report and --timeline.
class StudyOutputs {
 public:
  void declare(Arguments& arguments);

  // Asks for what the outputs need. A path that cannot be written, or is among `read_files`, is refused here, before
  // the simulation.
  void prepare(const RunInput& input, std::span<const Path> read_files, const GpuConfig& gpu, RunOptions& options);
  // Empty if there is none.
  Path first() const { return !json_.empty() ? json_ : !report_.empty() ? report_ : timeline_; }
  // Writes each that it can, and returns the errors of the others. It uses neither stdout nor stderr. Partial
  // results replace no whole ones: see partial_name().
  std::vector<std::string> write(const RunResult& run, const Path& input);
  void remove_partial_files() const;

 private:
  void write_json(const RunResult& run);
  void write_timeline(const RunResult& run);
  void write_report(const RunResult& run, const Path& input) const;

  bool detail_ = false;
  std::string json_;
  std::string report_;
  std::string timeline_;
  int64_t timeline_sm_ = -1;
  std::optional<AtomicFile> json_file_;
  std::optional<AtomicFile> timeline_file_;
};

// The message of what `write` throws, added to `errors`.
void try_to_write(const std::function<void()>& write, std::vector<std::string>& errors);

}  // namespace warpglass::cli
