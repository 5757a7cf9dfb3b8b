// A snapshot's memory is one compressed stream of all its regions.
#pragma once

#include <exception>

#include "base/zstd.h"
#include "launch/snapshot.h"

namespace warpglass {

// Reads parts of such a stream, and keeps none of the rest. To go back, it starts again. After a failure, every
// call fails alike, so that none is lost among threads.
class MemoryStream {
 public:
  explicit MemoryStream(const Path& path) : path_(path), reader_(std::in_place, path) {}

  void read(uint64_t position, std::span<char> into);
  // Throws InputError unless the stream is sound, and `bytes` long. Only the first call checks.
  void finish(uint64_t bytes);

 private:
  template <class Work>
  void unless_failed(Work work);
  void seek(uint64_t position);
  void read_next(std::span<char> into);

  Path path_;
  std::optional<ZstdReader> reader_;
  uint64_t position_ = 0;
  bool is_checked_ = false;
  std::exception_ptr failure_;
};

// The same by address, for a snapshot that was read without its memory.
class SnapshotMemory {
 public:
  SnapshotMemory(const Path& folder, const Snapshot& snapshot);

  // The bytes lie in one region.
  void read(Address address, std::span<char> into);
  void finish() { stream_.finish(bytes_); }

 private:
  MemoryStream stream_;
  std::map<Address, uint64_t> positions_;  // of the regions
  uint64_t bytes_ = 0;
};

}  // namespace warpglass
