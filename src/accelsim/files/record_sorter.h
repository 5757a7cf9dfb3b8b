#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/files.h"
#include "trace/file_layout.h"

namespace warpglass::accelsim {

// Sorts any amount of text by key, keeping the order within a key. What passes the budget waits in a temporary file.
class RecordSorter {
 public:
  using Visit = std::function<void(uint64_t key, std::string_view text)>;

  explicit RecordSorter(size_t budget_bytes = size_t{32} << 20) : budget_bytes_(budget_bytes) {}

  void add(uint64_t key, std::string_view text);
  // Call once.
  void drain(const Visit& visit);

 private:
  struct Entry {
    uint64_t key;
    uint32_t offset;
    uint32_t bytes;
  };
  class RunCursor;

  void drain_memory(const Visit& visit);
  void spill();

  size_t budget_bytes_;
  std::string text_;
  std::vector<Entry> entries_;
  std::optional<TemporaryFolder> folder_;
  std::optional<AtomicFile> spilled_;
  std::vector<std::vector<FrameExtent>> runs_;  // each sorted; a frame holds entries, each followed by its text
};

}  // namespace warpglass::accelsim
