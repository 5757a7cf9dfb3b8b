#include "trace/trace_writer.h"

#include "base/zstd.h"
#include "trace/description.h"

namespace warpglass {

void BlockRecorder::start(uint64_t block_index, uint32_t warps) {
  block_index_ = block_index;
  warps_.resize(warps);
  for (WarpRecorder& warp : warps_) {
    warp.state_ = {};
    warp.words_.clear();
    warp.patterns_ = {};
    warp.unwritten_pages_.clear();
  }
  directory_.clear();
  tails_.clear();
  instructions_ = 0;
}

void BlockRecorder::finish() {
  thread_local std::vector<uint32_t> words;
  words.clear();
  for (WarpRecorder& warp : warps_) {
    warp.close_run();
    instructions_ += warp.instructions();
    words.push_back(warp.words_.size());
  }
  for (const WarpRecorder& warp : warps_) words.insert(words.end(), warp.words_.begin(), warp.words_.end());
  tails_ = zstd_compress(bytes_of<uint32_t>(words), kTraceCompressionLevel);
}

void BlockRecorder::pass_to(BlockRecorder& outbox) {
  outbox.block_index_ = block_index_;
  outbox.instructions_ = instructions_;
  outbox.tails_.swap(tails_);
  for (size_t warp = 0; warp < warps_.size(); ++warp) {
    if (warps_[warp].unwritten_pages_.empty()) continue;
    outbox.warps_.resize(warps_.size());
    outbox.warps_[warp].unwritten_pages_.swap(warps_[warp].unwritten_pages_);
  }
}

void BlockRecorder::write_pages(AtomicFile& file) {
  for (uint32_t warp = 0; warp < warps_.size(); ++warp) {
    for (const std::string& page : warps_[warp].unwritten_pages_) {
      directory_.push_back({file.size(), static_cast<uint32_t>(page.size()), warp});
      file.write(page);
    }
    warps_[warp].unwritten_pages_.clear();
  }
}

TraceWriter::TraceWriter(const Path& path) : file_(path) {
  file_.write(kTraceMagic);
  file_.write(bytes_of<uint64_t>({&kTraceVersion, 1}));
}

void TraceWriter::append(BlockRecorder& block) {
  block.write_pages(file_);
  if (block.tails_.empty()) return;
  if (index_.size() <= block.block_index_) index_.resize(block.block_index_ + 1);
  BlockIndexEntry& entry = index_[block.block_index_];
  entry = {file_.size(), static_cast<uint32_t>(block.tails_.size())};
  file_.write(block.tails_);
  if (!block.directory_.empty()) entry.directory_bytes = write_frame(bytes_of<PageEntry>(block.directory_)).bytes;
  instructions_ += block.instructions_;
  block.tails_.clear();
  block.directory_.clear();
}

FrameExtent TraceWriter::write_frame(std::string_view bytes) {
  const uint64_t offset = file_.size();
  file_.write(zstd_compress(bytes, 1));
  return {offset, file_.size() - offset};
}

void TraceWriter::commit(const TraceInfo& info) {
  index_.resize(info.header.shape.grid.count());
  TraceFooter footer = {write_frame(describe_trace(info, instructions_)),
                        write_frame(bytes_of<BlockIndexEntry>(index_))};
  kTraceMagic.copy(footer.magic, sizeof footer.magic);
  file_.write(bytes_of<TraceFooter>({&footer, 1}));
  file_.commit();
}

}  // namespace warpglass
