// The launches that one process made on one GPU, sharing their code and pages. docs/capture.md gives the format.
#pragma once

#include <memory>

#include "launch/append_file.h"
#include "launch/page_store.h"
#include "launch/snapshot.h"
#include "workload/workload.h"

namespace warpglass {

inline constexpr const char* kCaptureIndexName = "launches.jsonl";

struct CaptureNote {
  uint64_t number = 0;  // among all launches of the process, from 1
  std::string check;    // what the comparison with the GPU said when it was captured
  std::string detail;
};

// Each launch is on disk, and readable, when add() returns.
class CaptureWriter {
 public:
  CaptureWriter(const Path& folder, const std::string& gpu_name);

  // Returns the bytes written, or nothing if they would pass `room`. After that, or an error, it takes no more.
  std::optional<uint64_t> add(const CaptureNote& note, const Snapshot& snapshot, const GpuResult& result,
                              uint64_t room = UINT64_MAX, int threads = 1);

 private:
  AppendFile pages_;
  AppendFile index_;
  PagePacker packer_;
  bool closed_ = false;
};

bool is_capture(const Path& folder);

// Safe to use from several threads. Errors are InputErrors.
class CaptureReader {
 public:
  explicit CaptureReader(const Path& folder);

  size_t size() const { return entries_.size(); }
  const CaptureNote& note(size_t index) const { return entries_[index].note; }
  std::string label(size_t index) const;  // FOLDER#NUMBER

  Snapshot snapshot(size_t index, WithMemory memory = WithMemory::yes) const;
  GpuResult gpu_result(size_t index, const Snapshot& snapshot) const;
  // Differs between launches whose snapshots do.
  std::string fingerprint(size_t index) const;

  // False for format 1, which holds only launches: its workload has them on one stream, and names no GPU.
  bool records_order() const { return false; }
  Workload workload() const { return launches_on_one_stream(size()); }

 private:
  struct Entry {
    CaptureNote note;
    Extents description, code, before, after;
  };

  Path folder_;
  std::vector<Entry> entries_;
  std::unique_ptr<PageReader> pages_;
};

}  // namespace warpglass
