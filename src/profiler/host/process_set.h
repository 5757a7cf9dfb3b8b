#pragma once

#include <cupti_profiler/tracked_process.h>

#include "profiler/host/proc_files.h"

namespace warpglass::profiler {

// The processes that a probe follows: those it was given and, if asked, their descendants.
class ProcessSet {
 public:
  struct Process {
    uint32_t pid = 0;
    std::string alias;  // follows the program's name for a descendant
    int generation = 0;
    ProcessStatus status;
  };

  ProcessSet(const std::vector<cupti_profiler::TrackedProcess>& given, cupti_profiler::ProcessDiscovery discovery);

  // Reads every status again, and returns the processes that have gone, children first.
  std::vector<Process> refresh(uint64_t now);

  // Parents come before their children.
  const std::vector<Process>& alive() const { return alive_; }

  // Lists in a trace's header all processes so far.
  template <class Trace>
  void describe(Trace& header) {
    if (!names_changed_) return;
    names_changed_ = false;
    header.clear_tracked_processes();
    for (const auto& [pid, alias] : names_) {
      auto& entry = *header.add_tracked_processes();
      entry.set_pid(pid);
      entry.set_alias(alias);
    }
  }

 private:
  void find_descendants();
  void note_name(const Process& process);

  cupti_profiler::ProcessDiscovery discovery_;
  std::vector<Process> alive_;
  std::map<uint32_t, std::string> names_;
  bool names_changed_ = true;
  std::vector<uint32_t> last_scan_;
  uint64_t next_scan_time_ = 0;
};

}  // namespace warpglass::profiler
