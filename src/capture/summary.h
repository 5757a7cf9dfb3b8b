#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace warpglass {

inline constexpr std::string_view kProcessFolderPrefix = "process-";

// What happened in one process, or in several together.
struct CaptureSummary {
  uint64_t processes = 0;
  uint64_t unfinished_processes = 0;  // their counts are those of the last update
  uint64_t seen = 0;
  std::map<std::string, uint64_t> checks;   // saved launches, by what the comparison with the GPU said
  std::map<std::string, uint64_t> skipped;  // by reason
  uint64_t failed = 0;                      // wanted, but skipped
  uint64_t touched_bytes = 0;               // by each launch, added up
  uint64_t stored_bytes = 0;
  uint64_t milliseconds = 0;
  std::vector<std::string> faults;    // the first saved launches that do not match the GPU
  std::vector<std::string> problems;  // what kept capturing from working
  std::vector<std::string> hints;     // such as names in filters that matched nothing
  uint64_t copies = 0;                // saved
  uint64_t memsets = 0;
  // All else that was seen and is not saved, by the phrase that follows its count.
  std::map<std::string, uint64_t> omitted;
  // How a lean capture treated launches and kernels, likewise.
  std::map<std::string, uint64_t> lean;

  uint64_t saved() const;  // launches
  uint64_t matched() const;
  // Copies and memsets are a capture by themselves, but not as the remains of one whose launches all failed.
  bool is_empty() const { return saved() == 0 && (copies + memsets == 0 || failed > 0); }
};

void write_summary(const Path& process_folder, const CaptureSummary& summary);

// The DOT file of the nth graph that the process instantiated, from 1.
Path graph_file(const Path& process_folder, uint64_t number);

// In order of their numbers.
std::vector<Path> process_folders(const Path& capture_folder);

// Adds up the processes' summaries.
CaptureSummary read_summaries(const Path& capture_folder);

std::string size_in_words(uint64_t bytes);

// Lines for a person. Where nothing was saved, they say why.
std::string describe_capture(const CaptureSummary& summary, const Path& folder);

}  // namespace warpglass
