#pragma once

#include "base/files.h"
#include "trace/file_layout.h"
#include "trace/trace_info.h"
#include "trace/warp_recorder.h"

namespace warpglass {

inline constexpr std::string_view kTraceExtension = ".wgtrace";

// The streams of one block. Only TraceWriter::append must run on one thread at a time; the rest may run on any.
class BlockRecorder {
 public:
  // Keeps the buffers of the block before.
  void start(uint64_t block_index, uint32_t warps);
  WarpRecorder& warp(uint32_t index) { return warps_[index]; }
  void finish();
  // Hands over what is ready to be written, so that `outbox` can be appended in this one's place. It may start again.
  void pass_to(BlockRecorder& outbox);

 private:
  friend class TraceWriter;

  void write_pages(AtomicFile& file);

  uint64_t block_index_ = 0;
  std::vector<WarpRecorder> warps_;
  std::vector<PageEntry> directory_;
  std::string tails_;  // set by finish()
  uint64_t instructions_ = 0;
};

class TraceWriter {
 public:
  explicit TraceWriter(const Path& path);

  // Writes the block's full pages and, after finish(), the rest. The order of calls is the order in the file.
  void append(BlockRecorder& block);

  // The file appears under its name here.
  void commit(const TraceInfo& info);

 private:
  FrameExtent write_frame(std::string_view bytes);

  AtomicFile file_;
  std::vector<BlockIndexEntry> index_;
  uint64_t instructions_ = 0;
};

}  // namespace warpglass
