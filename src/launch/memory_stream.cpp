#include "launch/memory_stream.h"

#include "base/error.h"
#include "base/limits.h"

namespace warpglass {

template <class Work>
void MemoryStream::unless_failed(Work work) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    work();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

void MemoryStream::read_next(std::span<char> into) {
  if (reader_.value().read(into) != into.size())
    throw InputError("{} holds fewer bytes than launch.json's regions", path_.string());
  position_ += into.size();
}

void MemoryStream::seek(uint64_t position) {
  constexpr uint64_t kSkippedAtOnce = 32 << 10;
  if (!reader_ || position < position_) {
    reader_.emplace(path_);
    position_ = 0;
  }
  for (std::vector<char> skipped; position_ < position; read_next(skipped))
    skipped.resize(std::min(kSkippedAtOnce, position - position_));
}

void MemoryStream::read(uint64_t position, std::span<char> into) {
  unless_failed([&] {
    seek(position);
    read_next(into);
  });
}

void MemoryStream::finish(uint64_t bytes) {
  unless_failed([&] {
    if (is_checked_) return;
    seek(bytes);
    char extra = 0;
    if (reader_.value().read({&extra, 1}) != 0)
      throw InputError("{} holds more bytes than launch.json's regions", path_.string());
    reader_.reset();
    is_checked_ = true;
  });
}

SnapshotMemory::SnapshotMemory(const Path& folder, const Snapshot& snapshot) : stream_(folder / "before.bin.zst") {
  require_memory(snapshot.memory_bytes(), folder);
  for (const Region& region : snapshot.regions) {
    positions_[region.address] = bytes_;
    bytes_ += region.bytes;
  }
}

void SnapshotMemory::read(Address address, std::span<char> into) {
  const auto [start, position] = *std::prev(positions_.upper_bound(address));
  stream_.read(position + (address - start), into);
}

}  // namespace warpglass
