#pragma once

#include "run/run_journal.h"

namespace warpglass::cli {

// Where an interrupted `sim` leaves its state: beside its first output, or else in the user's cache.
class ResumeFile {
 public:
  ResumeFile(const RunInput& input, const GpuConfig& gpu, const RunOptions& options, const Path& first_output);

  // Returns why the run starts from the beginning, if it does. Throws InputError for the state of another run.
  std::optional<std::string> load(RunJournal& journal, const GpuConfig& gpu) const;
  void save(std::string_view state) const;
  bool can_be_resumed() const { return obstacle_ == nullptr; }
  // False if there was none.
  bool remove() const;

 private:
  std::string run_key_;
  const char* obstacle_;  // why such a run cannot be resumed, or null
  Path path_;
  bool is_cached_ = false;
};

}  // namespace warpglass::cli
