// Turns the INPUT of a command into a workload and its launches.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/files.h"
#include "launch/snapshot.h"
#include "workload/workload.h"

namespace warpglass {

struct LaunchWork;

// A snapshot, which has the first two functions below the header's, or a trace, which has the last.
struct LaunchInput {
  std::string label;  // names it in messages
  std::function<LaunchHeader()> load_header;
  std::function<Snapshot()> load_snapshot;
  std::function<std::optional<GpuResult>(const Snapshot&)> load_gpu_result;
  // Gives the path of a native trace, written to `scratch_file` if the input has another format.
  std::function<Path(const Path& scratch_file)> provide_trace;

  // Optional: text that differs between launches whose content does, for the trace cache.
  std::function<std::string()> fingerprint;
  // Optional: the kernel, tag and operator, for a launch that turns out to be unreadable.
  LaunchHeader names;

  // Optional: the snapshot without its regions' content, where that is quicker.
  std::function<Snapshot()> load_without_memory;
  // These two are of a lean capture, whose load_snapshot only explains what it lacks.
  std::function<Snapshot()> load_lean_part;
  std::shared_ptr<const LaunchWork> work;
  // Only of a capture from a GPU. A lean one lists the largest ranges.
  std::function<std::vector<AddressRange>()> load_touched_memory;

  bool is_lean() const { return work != nullptr; }
  bool is_snapshot() const { return static_cast<bool>(load_snapshot); }
  // The folder that load_snapshot reads, if it reads one and no caller has put another in its place.
  std::optional<Path> snapshot_folder() const;
  // Whether load_snapshot is that of a capture with all its memory, and no caller has put another in its place.
  bool reads_on_demand() const;
  // If so, this reads parts of the regions that load_without_memory leaves empty. Otherwise it is empty.
  RegionReader open_regions(const Snapshot& snapshot) const;
  // Few of a launch's values reach its trace, so most of its memory need not be read.
  std::function<Snapshot()> LaunchInput::*loader_for_trace() const {
    return is_lean()                                ? &LaunchInput::load_lean_part
           : reads_on_demand() || snapshot_folder() ? &LaunchInput::load_without_memory
                                                    : &LaunchInput::load_snapshot;
  }
  // The message, with the label before it unless it has that already.
  std::string naming_it(const std::string& message) const;
};

struct RunInput {
  std::vector<LaunchInput> launches;  // which the workload's nodes name by index
  Workload workload;
  std::vector<std::string> notes;  // what a reader of the total should know about this input
  std::vector<Path> files = {};    // that it is read from

  // Such an input is sampled unless the user says otherwise.
  bool is_lean() const;
};

// The parts of a folder follow each other. Throws InputError if the path holds nothing that we can read.
RunInput find_workload(const Path& path);

// Only the launches, in running order; never empty.
std::vector<LaunchInput> find_inputs(const Path& path);

}  // namespace warpglass
