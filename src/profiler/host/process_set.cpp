#include "profiler/host/process_set.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "profiler/support/clock.h"
#include "profiler/support/messages.h"

namespace warpglass::profiler {

ProcessSet::ProcessSet(const std::vector<cupti_profiler::TrackedProcess>& given,
                       cupti_profiler::ProcessDiscovery discovery)
    : discovery_(discovery) {
  for (const cupti_profiler::TrackedProcess& entry : given) {
    const uint32_t pid = entry.pid == 0 ? getpid() : entry.pid;
    if (!names_.emplace(pid, valid_utf8(entry.alias)).second) continue;
    if (const auto status = read_process_status(pid)) {
      alive_.push_back({.pid = pid, .alias = entry.alias, .status = *status});
    } else {
      warn(fmt::format("there is no process {} to track", pid));
    }
  }
  if (discovery_.enabled) find_descendants();
}

std::vector<ProcessSet::Process> ProcessSet::refresh(uint64_t now) {
  if (discovery_.enabled && now >= next_scan_time_) {
    find_descendants();
    next_scan_time_ = now + discovery_.scanIntervalMs * kMillisecond;
  }
  std::vector<Process> gone;
  std::erase_if(alive_, [&](Process& process) {
    const auto status = read_process_status(process.pid);
    if (!status || status->start_ticks != process.status.start_ticks) {
      gone.push_back(process);
      return true;
    }
    process.status = *status;
    if (process.generation > 0 && process.alias != status->name) {
      process.alias = status->name;
      note_name(process);
    }
    return false;
  });
  std::reverse(gone.begin(), gone.end());
  return gone;
}

void ProcessSet::find_descendants() {
  std::vector<uint32_t> scan = list_processes();
  std::vector<Process> newcomers;
  for (const uint32_t pid : scan) {
    if (std::binary_search(last_scan_.begin(), last_scan_.end(), pid)) continue;
    if (std::any_of(alive_.begin(), alive_.end(), [&](const Process& known) { return known.pid == pid; })) continue;
    if (const auto status = read_process_status(pid)) newcomers.push_back({pid, status->name, 0, *status});
  }
  last_scan_ = std::move(scan);
  // The list grows as it is walked, which finds a whole chain of new processes.
  for (size_t parent = 0; parent < alive_.size(); ++parent) {
    if (discovery_.directChildrenOnly && alive_[parent].generation > 0) continue;
    for (Process& child : newcomers) {
      if (child.status.parent != alive_[parent].pid || child.generation != 0) continue;
      child.generation = alive_[parent].generation + 1;
      alive_.push_back(child);
      note_name(child);
    }
  }
}

void ProcessSet::note_name(const Process& process) {
  names_[process.pid] = valid_utf8(process.alias);
  names_changed_ = true;
}

}  // namespace warpglass::profiler
