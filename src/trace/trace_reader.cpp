#include "trace/trace_reader.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "base/zstd.h"
#include "trace/description.h"

namespace warpglass {
namespace {

constexpr size_t kRunHeaderWords = 3;
constexpr uint64_t kBufferStepBytes = 512;

template <class T>
T read_struct(const RandomAccessFile& file, uint64_t offset) {
  std::string bytes;
  file.read(offset, sizeof(T), bytes);
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

}  // namespace

bool is_trace_file(const Path& path) {
  std::string magic(kTraceMagic.size(), 0);
  std::ifstream(path, std::ios::binary).read(magic.data(), static_cast<std::streamsize>(magic.size()));
  return magic == kTraceMagic;
}

template <class T>
void TraceFile::read_frame(FrameExtent extent, std::vector<T>& into) const {
  thread_local std::string frame;
  file_.read(extent.offset, extent.bytes, frame);
  const uint64_t bytes = zstd_frame_size(frame, path());
  if constexpr (std::is_same_v<T, BlockIndexEntry>) {
    if (bytes != info_.header.shape.grid.count() * sizeof(T)) reject();
  } else if (bytes > kMostPieceBytes || bytes % sizeof(T) != 0) {
    reject();
  }
  // Pages differ a little in length, and a vector that grows by itself doubles.
  if (into.capacity() < bytes / sizeof(T)) {
    into = std::vector<T>();
    into.reserve(round_up(bytes, kBufferStepBytes) / sizeof(T));
  }
  into.resize(bytes / sizeof(T));
  zstd_decompress_frame(frame, {reinterpret_cast<char*>(into.data()), bytes}, path());
}

void TraceFile::reject() const { throw InputError("{} is corrupt: its records do not fit together", path().string()); }

TraceFile::TraceFile(const Path& path, std::optional<TraceInfo> written) : file_(path) {
  std::string magic;
  if (file_.size() >= kTraceMagic.size()) file_.read(0, kTraceMagic.size(), magic);
  if (magic != kTraceMagic) throw InputError("{} is not a Warpglass trace", path.string());
  if (const auto version = read_struct<uint64_t>(file_, kTraceMagic.size()); version != kTraceVersion) {
    throw InputError("{}: this version cannot read trace format {}", path.string(), version);
  }
  const auto footer = read_struct<TraceFooter>(file_, file_.size() - sizeof(TraceFooter));
  if (std::string_view(footer.magic, sizeof footer.magic) != kTraceMagic)
    throw InputError("{} is cut short", path.string());
  if (written) {
    info_ = std::move(*written);
  } else {
    std::vector<char> description;
    read_frame(footer.description, description);
    info_ = parse_trace_description({description.data(), description.size()}, path);
  }
  read_frame(footer.block_index, index_);
  for (const Instruction& instruction : info_.program.instructions) step_words_.push_back(step_words_of(instruction));
}

void BlockReader::open(const TraceFile& file, uint64_t block_index) {
  file_ = &file;
  const BlockIndexEntry& entry = file.index_.at(block_index);
  const uint32_t warps = file.info_.header.shape.warps_per_block();
  tails_.assign(warps, 0);
  directory_.clear();
  if (entry.tails_bytes != 0) file.read_frame({entry.offset, entry.tails_bytes}, tails_);
  if (entry.directory_bytes != 0)
    file.read_frame({entry.offset + entry.tails_bytes, entry.directory_bytes}, directory_);
  if (tails_.size() < warps) file.reject();
  streams_.resize(warps);
  std::span<const uint32_t> rest = std::span(tails_).subspan(warps);
  for (uint32_t warp = 0; warp < warps; ++warp) {
    if (tails_[warp] > rest.size()) file.reject();
    streams_[warp].tail = rest.first(tails_[warp]);
    streams_[warp].next_entry = 0;
    rest = rest.subspan(tails_[warp]);
  }
}

std::span<const uint32_t> BlockReader::next_page(uint32_t warp) {
  Stream& stream = streams_[warp];
  while (stream.next_entry < directory_.size()) {
    const PageEntry& entry = directory_[stream.next_entry++];
    if (entry.warp != warp) continue;
    file_->read_frame({entry.offset, entry.bytes}, stream.page);
    return stream.page;
  }
  return std::exchange(stream.tail, {});
}

bool WarpReader::begin_run() {
  if (at_ == end_) {
    const std::span<const uint32_t> page = block_->next_page(warp_);
    if (page.empty()) return false;
    page_ = at_ = page.data();
    end_ = at_ + page.size();
  }
  if (static_cast<size_t>(end_ - at_) < kRunHeaderWords || at_[1] == 0 ||
      uint64_t{at_[0]} + at_[1] > block_->file_->step_words_.size())
    reject();
  index_ = at_[0];
  run_end_ = index_ + at_[1];
  active_ = at_[2];
  at_ += kRunHeaderWords;
  return true;
}

void WarpReader::reject() const { block_->file_->reject(); }

}  // namespace warpglass
