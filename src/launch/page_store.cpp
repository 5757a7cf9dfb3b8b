#include "launch/page_store.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/thread_pool.h"
#include "base/zstd.h"

namespace warpglass {
namespace {

constexpr size_t kCachedFrames = 256;
constexpr size_t kRecentFrames = 4;
constexpr uint64_t kFrameChecksumBytes = 4;  // at its end
constexpr uint64_t kMostExtentBytes = uint64_t{1} << 40;
// Only the digits of constant banks can fill equal pages of one text.
constexpr uint64_t kMostRepeatedTextBytes = 8 << 20;

// With the standard library's hash, this makes a fingerprint of 128 bits.
uint64_t second_page_hash(std::string_view page) {
  uint64_t hash = page.size();
  for (size_t at = 0; at < page.size(); at += sizeof hash) {
    uint64_t word = 0;
    std::memcpy(&word, page.data() + at, std::min(sizeof word, page.size() - at));
    hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29);
  }
  return hash;
}

void append_extent(Extents& extents, uint64_t offset, uint64_t bytes) {
  if (!extents.empty() && extents.back().repeats == 1 && extents.back().offset + extents.back().bytes == offset) {
    extents.back().bytes += bytes;
  } else {
    extents.push_back({offset, bytes});
  }
  if (extents.size() < 2) return;
  Extent& previous = extents[extents.size() - 2];
  if (previous.offset == extents.back().offset && previous.bytes == extents.back().bytes) {
    ++previous.repeats;
    extents.pop_back();
  }
}

}  // namespace

void PagePacker::put(std::string_view bytes, Extents& extents, uint64_t address) {
  while (!bytes.empty()) {
    const std::string_view page = bytes.substr(0, kStorePageBytes - address % kStorePageBytes);
    append_extent(extents, offset_of(page), page.size());
    bytes.remove_prefix(page.size());
    address += page.size();
  }
}

uint64_t PagePacker::offset_of(std::string_view page) {
  const auto [entry, is_new] =
      offsets_.try_emplace({std::hash<std::string_view>()(page), second_page_hash(page)}, stream_bytes_);
  if (is_new) {
    if (fresh_.empty() || fresh_.back().size() + page.size() > kMostFrameBytes) fresh_.emplace_back();
    fresh_.back() += page;
    stream_bytes_ += page.size();
  }
  return entry->second;
}

PagePacker::Packed PagePacker::pack(int threads) {
  Packed packed = {std::vector<StoreFrame>(fresh_.size()), std::exchange(fresh_, {})};
  ThreadPool pool(std::clamp<int>(packed.frames.size(), 1, threads));
  pool.for_each(packed.frames.size(), [&](size_t index, int) {
    std::string frame = zstd_compress(packed.frames[index]);
    packed.sizes[index] = {frame.size(), packed.frames[index].size()};
    packed.frames[index] = std::move(frame);
  });
  return packed;
}

PageReader::PageReader(const Path& path, const std::vector<StoreFrame>& frames) : file_(path) {
  for (const StoreFrame& frame : frames) {
    file_offsets_.push_back(file_offsets_.back() + frame.packed_bytes);
    stream_offsets_.push_back(stream_offsets_.back() + frame.bytes);
  }
}

uint64_t PageReader::size_of(const Extents& extents) const {
  const uint64_t end = stream_offsets_.back();
  uint64_t total = 0;
  for (const Extent& extent : extents) {
    if (extent.bytes == 0 || extent.offset > end || extent.bytes > end - extent.offset ||
        extent.repeats > (kMostExtentBytes - total) / extent.bytes) {
      throw InputError("{} lacks bytes that the capture's index names", file_.path().string());
    }
    total += extent.bytes * extent.repeats;
  }
  return total;
}

size_t PageReader::frame_at(uint64_t offset) const {
  return std::upper_bound(stream_offsets_.begin(), stream_offsets_.end(), offset) - stream_offsets_.begin() - 1;
}

PageReader::Frame PageReader::unpacked(size_t frame) const {
  std::unique_lock lock(mutex_);
  if (const auto recent = std::ranges::find(recent_frames_, frame, &std::pair<size_t, Frame>::first);
      recent != recent_frames_.end()) {
    std::rotate(recent, recent + 1, recent_frames_.end());
    return recent_frames_.back().second;
  }
  lock.unlock();
  std::string packed;
  file_.read(file_offsets_[frame], file_offsets_[frame + 1] - file_offsets_[frame], packed);
  const auto content = std::make_shared<Buffer>(stream_offsets_[frame + 1] - stream_offsets_[frame]);
  zstd_decompress_frame(packed, content->span(), file_.path());
  lock.lock();
  if (recent_frames_.size() == kRecentFrames) recent_frames_.pop_front();
  return recent_frames_.emplace_back(frame, content).second;
}

struct PageReader::FrameCache {
  std::mutex mutex;
  std::map<size_t, std::shared_future<Frame>> frames;
};

// Threads unpack different frames side by side.
PageReader::Frame PageReader::cached(size_t frame, FrameCache& cache) const {
  std::unique_lock lock(cache.mutex);
  if (!cache.frames.contains(frame)) {
    if (cache.frames.size() == kCachedFrames) cache.frames.clear();
    cache.frames.emplace(frame, std::async(std::launch::deferred, &PageReader::unpacked, this, frame));
  }
  const std::shared_future<Frame> content = cache.frames.at(frame);
  lock.unlock();
  return content.get();
}

std::function<void(uint64_t, std::span<char>)> PageReader::open(const Extents& extents, uint64_t bytes) const {
  if (bytes != size_of(extents))
    throw InputError("{} holds a launch whose memory does not fit its regions", file_.path().string());
  std::vector<uint64_t> starts = {0};
  for (const Extent& extent : extents) starts.push_back(starts.back() + extent.bytes * extent.repeats);
  return [this, &extents, starts = std::move(starts), cache = std::make_shared<FrameCache>()](uint64_t position,
                                                                                              std::span<char> room) {
    Frame content;
    size_t frame = 0;
    size_t index = std::ranges::upper_bound(starts, position) - starts.begin() - 1;
    while (!room.empty()) {
      while (position >= starts[index + 1]) ++index;
      const Extent& extent = extents[index];
      const uint64_t inside = (position - starts[index]) % extent.bytes;
      const uint64_t offset = extent.offset + inside;
      if (!content || offset - stream_offsets_[frame] >= content->size())
        content = cached(frame = frame_at(offset), *cache);
      const size_t copied = content->view().copy(room.data(), std::min(room.size(), extent.bytes - inside),
                                                 offset - stream_offsets_[frame]);
      room = room.subspan(copied);
      position += copied;
    }
  };
}

void PageReader::read(const Extents& extents, const std::vector<std::span<char>>& targets) const {
  uint64_t wanted = 0;
  for (const std::span<char> target : targets) wanted += target.size();
  const auto read_part = open(extents, wanted);
  for (uint64_t position = 0; const std::span<char> target : targets) {
    read_part(position, target);
    position += target.size();
  }
}

std::string PageReader::fingerprint(const Extents& extents) const {
  size_of(extents);
  std::set<size_t> frames;
  for (const Extent& extent : extents) {
    for (size_t frame = frame_at(extent.offset); stream_offsets_[frame] < extent.offset + extent.bytes; ++frame)
      frames.insert(frame);
  }
  std::string facts(bytes_of(std::span(extents)));
  std::string checksum;
  for (const size_t frame : frames) {
    file_.read(file_offsets_[frame + 1] - kFrameChecksumBytes, kFrameChecksumBytes, checksum);
    facts += std::to_string(stream_offsets_[frame]) + checksum;
  }
  return fmt::format("{:016x}{:016x}", std::hash<std::string>()(facts), second_page_hash(facts));
}

std::string PageReader::read_text(const Extents& extents) const {
  require_piece(size_of(extents), file_.path());
  if (size_of(extents) > stream_offsets_.back() + kMostRepeatedTextBytes)
    throw InputError("{} holds less text than the capture's index names", file_.path().string());
  std::string text(size_of(extents), 0);
  read(extents, {text});
  return text;
}

}  // namespace warpglass
