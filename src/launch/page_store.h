// The bytes of a capture: one stream in which each distinct page stands once, kept as a row of zstd frames.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "base/files.h"

namespace warpglass {

inline constexpr uint64_t kStorePageBytes = 4096;
inline constexpr uint64_t kMostFrameBytes = 1 << 20;

// A piece of the stream, `repeats` times over.
struct Extent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t repeats = 1;
};
using Extents = std::vector<Extent>;

struct StoreFrame {
  uint64_t packed_bytes = 0;
  uint64_t bytes = 0;
};

class PagePacker {
 public:
  struct Packed {
    std::vector<StoreFrame> sizes;
    std::vector<std::string> frames;
  };

  // Adds to `extents` where `bytes` stand in the stream. Pages start where `address` plus the position is a multiple
  // of their size.
  void put(std::string_view bytes, Extents& extents, uint64_t address = 0);

  // Compresses the pages that are new since the last call.
  Packed pack(int threads);

 private:
  using Fingerprint = std::pair<uint64_t, uint64_t>;

  uint64_t offset_of(std::string_view page);

  std::map<Fingerprint, uint64_t> offsets_;
  std::vector<std::string> fresh_;
  uint64_t stream_bytes_ = 0;
};

// Safe to use from several threads.
class PageReader {
 public:
  PageReader(const Path& path, const std::vector<StoreFrame>& frames);

  // Checks that the extents lie in the stream.
  uint64_t size_of(const Extents& extents) const;

  // Fills the targets one after another; their sizes must add up to the extents'.
  void read(const Extents& extents, const std::vector<std::span<char>>& targets) const;
  std::string read_text(const Extents& extents) const;
  // For reading parts of `bytes` bytes, which must be the extents' size, by their position. Any threads may
  // call it at once, for as long as this reader and the extents last.
  std::function<void(uint64_t, std::span<char>)> open(const Extents& extents, uint64_t bytes) const;

  // Changes when the extents' content does. It reads only the frames' checksums.
  std::string fingerprint(const Extents& extents) const;

 private:
  using Frame = std::shared_ptr<const Buffer>;
  struct FrameCache;

  size_t frame_at(uint64_t offset) const;
  Frame unpacked(size_t frame) const;
  Frame cached(size_t frame, FrameCache& cache) const;

  RandomAccessFile file_;
  std::vector<uint64_t> file_offsets_ = {0};    // of each frame, and of the end
  std::vector<uint64_t> stream_offsets_ = {0};  // likewise
  // Small launches share their frames.
  mutable std::deque<std::pair<size_t, Frame>> recent_frames_;
  mutable std::mutex mutex_;
};

}  // namespace warpglass
