// What one process gave one GPU to do. Its launches share their code and pages. docs/capture.md gives the format.
#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "launch/append_file.h"
#include "launch/page_store.h"
#include "launch/snapshot.h"
#include "workload/workload.h"

namespace warpglass {

inline constexpr const char* kCaptureIndexName = "launches.jsonl";
inline constexpr const char* kCapturePagesName = "pages.zst";
inline constexpr const char* kCaptureSummaryName = "summary.json";  // in the folder of a process
// Starts the sentence by which a summary says why a graph ran uncaptured.
inline constexpr std::string_view kUncapturedGraphProblem = "a graph's kernels are neither counted nor captured: ";

struct LaunchWork;
struct LeanLaunch;

// The check of a launch that the emulator could not finish.
inline constexpr const char* kNotEmulated = "not emulated";
// That of one which `warpglass run` saved. It has no result.
inline constexpr const char* kMadeWithoutGpu = "made without a GPU";

struct CaptureNote {
  uint64_t number = 0;  // among all launches of the process, from 1
  std::string check;    // what the comparison with the GPU said when it was captured
  std::string detail;
};

// Each node is on disk, and readable, when add() returns.
class CaptureWriter {
 public:
  // Writes format 1, which holds only launches.
  CaptureWriter(const Path& folder, const std::string& gpu_name);
  // Writes format 2, or format 3 for lean launches.
  CaptureWriter(const Path& folder, const CapturedGpu& gpu, bool is_lean = false);

  // Returns the bytes written, or nothing if they would pass `room`. After that, or an error, it takes no more.
  // `place` has the launch's stream, replay and edges. Without it, the launch follows the node before.
  std::optional<uint64_t> add(const CaptureNote& note, const Snapshot& snapshot, const GpuResult& result,
                              uint64_t room = UINT64_MAX, int threads = 1, const Node* place = nullptr);
  std::optional<uint64_t> add(const CaptureNote& note, const LeanLaunch& lean, uint64_t room = UINT64_MAX,
                              int threads = 1, const Node* place = nullptr);
  // Likewise for a copy or memset; not in format 1.
  std::optional<uint64_t> add(const Node& node, uint64_t room = UINT64_MAX);

 private:
  // `put_memory` gives the keys that say where it put that.
  std::optional<uint64_t> add_launch(const CaptureNote& note, const Snapshot& snapshot,
                                     const std::function<nlohmann::ordered_json()>& put_memory, uint64_t room,
                                     int threads, const Node* place);

  AppendFile pages_;
  AppendFile index_;
  PagePacker packer_;
  std::map<std::weak_ptr<const Buffer>, Extents, std::owner_less<>> large_contents_;  // which lean launches share
  bool closed_ = false;
  bool records_order_ = false;
  size_t nodes_ = 0;
};

bool is_capture(const Path& folder);

// What a process did that its captures do not hold, from its summary; nothing if it has none.
// Each key is a plural phrase to print after its count.
Omissions read_omissions(const Path& process_folder);

// Safe to use from several threads. Errors are InputErrors.
class CaptureReader {
 public:
  explicit CaptureReader(const Path& folder);

  size_t size() const { return entries_.size(); }  // launches
  const CaptureNote& note(size_t index) const { return entries_[index].note; }
  // The kernel, tag and operator alone, which the index has even if the pages are damaged.
  const LaunchHeader& names(size_t index) const { return entries_[index].names; }
  std::string label(size_t index) const;  // FOLDER#NUMBER

  // Without the listing and the regions' content.
  Snapshot description(size_t index) const;
  // A lean capture refuses to give it with memory.
  Snapshot snapshot(size_t index, WithMemory memory = WithMemory::yes) const;
  // The same, but a lean capture gives it with the memory that steers it.
  Snapshot saved_part(size_t index, WithMemory memory = WithMemory::yes) const;
  // For a snapshot without memory, of a capture that is not lean. It lasts as long as this reader.
  RegionReader open_regions(size_t index, const Snapshot& snapshot) const;
  GpuResult gpu_result(size_t index, const Snapshot& snapshot) const;
  // Differs between launches whose snapshots do.
  std::string fingerprint(size_t index) const;

  bool is_lean() const { return is_lean_; }
  // These are of a lean capture.
  const std::shared_ptr<const LaunchWork>& work(size_t index) const { return entries_[index].work; }
  size_t approximated() const { return approximated_; }  // launches with stand-ins for large arrays

  // False for format 1, which holds only launches: its workload has them on one stream, and names no GPU.
  bool records_order() const { return workload_.gpu.has_value(); }
  // Its omissions are empty, since they belong to the process: see read_omissions().
  Workload workload() const { return records_order() ? workload_ : launches_on_one_stream(size()); }

 private:
  struct Entry {
    CaptureNote note;
    Extents description, code, before, after;
    LaunchHeader names;
    std::shared_ptr<const LaunchWork> work;
  };

  Path folder_;
  std::vector<Entry> entries_;
  std::unique_ptr<PageReader> pages_;
  Workload workload_;
  bool is_lean_ = false;
  size_t approximated_ = 0;
};

}  // namespace warpglass
