#include <zstd.h>

#include "accelsim/files/fields.h"
#include "accelsim/files/tracez.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/zstd.h"

namespace warpglass::accelsim {
namespace {

constexpr uint64_t kMostHeaderBytes = 1 << 20;

struct TracezBlock {
  BlockPlace place;
  std::vector<TracezWarp> warps;
};

// Reads a part of a file from front to back, a piece at a time.
class FileCursor {
 public:
  FileCursor(const RandomAccessFile& file, uint64_t offset, uint64_t end) : file_(file), offset_(offset), end_(end) {}

  bool at_end() const { return offset_ == end_; }

  bool skip(uint64_t bytes) {
    if (offset_ > end_ || bytes > end_ - offset_) return false;
    offset_ += bytes;
    return true;
  }

  template <class T>
  bool take(T& value) {
    const uint64_t start = offset_;
    if (!skip(sizeof value)) return false;
    if (offset_ > piece_start_ + piece_.size())
      file_.read(piece_start_ = start, std::min(kPiece, end_ - start), piece_);
    std::memcpy(static_cast<void*>(&value), &piece_[start - piece_start_], sizeof value);
    return true;
  }

 private:
  static constexpr uint64_t kPiece = 1 << 16;

  const RandomAccessFile& file_;
  uint64_t offset_;
  uint64_t end_;
  uint64_t piece_start_ = 0;
  std::string piece_;
};

// Gives nothing unless the index ends exactly where the cursor does.
std::optional<std::vector<TracezBlock>> parse_tracez_index(FileCursor cursor, bool counts_by_chunk) {
  std::vector<TracezBlock> blocks;
  uint32_t block_count = 0;
  if (!cursor.take(block_count)) return std::nullopt;
  while (blocks.size() < block_count) {
    TracezBlock& block = blocks.emplace_back();
    uint32_t warps = 0;
    if (!cursor.take(block.place) || !cursor.take(warps) || warps > kWarpLanes) return std::nullopt;
    block.warps.resize(warps);
    for (TracezWarp& warp : block.warps) {
      if (!cursor.take(warp) || !cursor.skip(counts_by_chunk ? warp.chunks * sizeof(uint32_t) : 0)) return std::nullopt;
    }
  }
  return cursor.at_end() ? std::optional(std::move(blocks)) : std::nullopt;
}

class TracezReader : public KernelReader {
 public:
  explicit TracezReader(const Path& path) : file_(path) {
    file_.read(0, std::min(kMostHeaderBytes, file_.size()), text_);
    const size_t end = text_.find('\0');
    if (end == std::string::npos) throw InputError("{} is not a .tracez file, or is cut short", path.string());
    header_end_ = end + 1;
    text_ = clean_text(text_.substr(0, end));
    int number = 1;
    try {
      for (std::string_view rest = text_; !rest.empty() && header_.add_line(take_line(rest));) ++number;
    } catch (const LineError& error) {
      throw InputError("{}:{}: {}", path.string(), number, error.what());
    }
    header_.validate(path.string());
  }

  void read(RecordSink& sink, const RecordPreview&) override {
    const std::vector<TracezBlock> blocks = read_index();
    load_dictionary();
    BlockFeed feed(header_.shape, sink);
    Dim3 position = kOrigin;
    uint32_t warp = 0;
    try {
      for (const TracezBlock& block : blocks) {
        position = block.place.block;
        warp = record_ = 0;
        feed.begin_block(block.place);
        for (; warp < block.warps.size(); ++warp) {
          feed.begin_warp(warp);
          read_warp(block.warps[warp], feed);
        }
        feed.end_block();
      }
      feed.finish();
    } catch (const LineError& error) {
      throw InputError("{}: block {}, warp {}, record {}: {}", file_.path().string(), to_string(position), warp,
                       record_, error.what());
    }
  }

 private:
  template <class T>
  T value_at(uint64_t offset) {
    file_.read(offset, sizeof(T), packed_);
    T value;
    std::memcpy(&value, packed_.data(), sizeof value);
    return value;
  }

  // Files from before the format's release have four more bytes in the footer, and may lack the counts by chunk.
  std::vector<TracezBlock> read_index() {
    for (const auto& [footer_bytes, offset_from_end] : {std::pair(8, 8), std::pair(12, 12), std::pair(12, 8)}) {
      const FileCursor cursor(file_, value_at<uint64_t>(file_.size() - offset_from_end), file_.size() - footer_bytes);
      for (const bool counts_by_chunk : {true, false}) {
        if (auto blocks = parse_tracez_index(cursor, counts_by_chunk)) return std::move(*blocks);
      }
    }
    throw InputError("{} is cut short or corrupt: its index cannot be read", file_.path().string());
  }

  void load_dictionary() {
    const auto bytes = value_at<uint32_t>(header_end_);
    file_.read(header_end_ + 2 * sizeof(uint32_t), bytes, packed_);
    if (ZSTD_isError(ZSTD_DCtx_loadDictionary(context_.get(), packed_.data(), packed_.size())) != 0)
      throw InputError("{} is corrupt: its dictionary cannot be read", file_.path().string());
  }

  void read_warp(const TracezWarp& warp, BlockFeed& feed) {
    record_ = 0;
    uint64_t offset = warp.offset + offsetof(TracezWarp, offset);
    for (uint32_t chunk = 0; chunk < warp.chunks; ++chunk) {
      const auto bytes = value_at<uint32_t>(offset);
      file_.read(offset + sizeof bytes, bytes, packed_);
      offset += sizeof bytes + bytes;
      for (std::string_view rest = unpack(); !rest.empty();) {
        const std::string_view line = take_line(rest);
        ++record_;
        feed.add(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
      }
    }
    if (record_ != warp.records) throw LineError("the index says that the warp has {} records", warp.records);
  }

  std::string_view unpack() {
    const uint64_t bytes = zstd_frame_size(packed_, file_.path());
    if (bytes > kMostPieceBytes) throw LineError("the next zstd frame holds more than {} MiB", kMostPieceBytes >> 20);
    text_.resize(std::max<size_t>(text_.size(), bytes));
    if (ZSTD_decompressDCtx(context_.get(), text_.data(), bytes, packed_.data(), packed_.size()) != bytes)
      throw LineError("the next zstd frame is corrupt");
    return {text_.data(), bytes};
  }

  RandomAccessFile file_;
  uint64_t header_end_ = 0;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string packed_;
  std::string text_;
  uint32_t record_ = 0;
};

}  // namespace

std::unique_ptr<KernelReader> open_tracez(const Path& path) { return std::make_unique<TracezReader>(path); }

}  // namespace warpglass::accelsim
