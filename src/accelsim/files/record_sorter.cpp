#include "accelsim/files/record_sorter.h"

#include <algorithm>
#include <cstring>
#include <queue>

#include "base/zstd.h"

namespace warpglass::accelsim {
namespace {

constexpr size_t kSpillFrameBytes = 1 << 16;
constexpr const char* kSpillName = "runs";

}  // namespace

class RecordSorter::RunCursor {
 public:
  RunCursor(const RandomAccessFile& file, std::span<const FrameExtent> frames) : file_(file), frames_(frames) {}

  bool advance() {
    if (at_ == frame_.size()) {
      if (frames_.empty()) return false;
      std::string packed;
      file_.read(frames_[0].offset, frames_[0].bytes, packed);
      frame_.resize(zstd_frame_size(packed, file_.path()));
      zstd_decompress_frame(packed, frame_, file_.path());
      frames_ = frames_.subspan(1);
      at_ = 0;
    }
    std::memcpy(&entry_, &frame_[at_], sizeof entry_);
    at_ += sizeof entry_ + entry_.bytes;
    return true;
  }

  uint64_t key() const { return entry_.key; }
  std::string_view text() const { return {frame_.data() + at_ - entry_.bytes, entry_.bytes}; }

 private:
  const RandomAccessFile& file_;
  std::span<const FrameExtent> frames_;
  std::string frame_;
  size_t at_ = 0;
  Entry entry_ = {};
};

void RecordSorter::add(uint64_t key, std::string_view text) {
  if (text_.size() >= budget_bytes_) spill();
  entries_.push_back({key, static_cast<uint32_t>(text_.size()), static_cast<uint32_t>(text.size())});
  text_ += text;
}

void RecordSorter::drain_memory(const Visit& visit) {
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) { return a.key < b.key; });
  for (const Entry& entry : entries_) visit(entry.key, {text_.data() + entry.offset, entry.bytes});
  entries_.clear();
  text_.clear();
}

void RecordSorter::spill() {
  if (!spilled_) spilled_.emplace(folder_.emplace().path() / kSpillName);
  std::vector<FrameExtent>& run = runs_.emplace_back();
  std::string frame;
  const auto write_frame = [&] {
    const std::string packed = zstd_compress(frame, 1);
    run.push_back({spilled_->size(), packed.size()});
    spilled_->write(packed);
    frame.clear();
  };
  drain_memory([&](uint64_t key, std::string_view text) {
    if (frame.size() >= kSpillFrameBytes) write_frame();
    const Entry entry = {key, 0, static_cast<uint32_t>(text.size())};
    frame.append(bytes_of<Entry>({&entry, 1})).append(text);
  });
  write_frame();
}

void RecordSorter::drain(const Visit& visit) {
  if (runs_.empty()) return drain_memory(visit);
  spill();
  spilled_->commit();
  const RandomAccessFile file(folder_->path() / kSpillName);
  std::vector<RunCursor> cursors;
  using KeyAndRun = std::pair<uint64_t, size_t>;
  std::priority_queue<KeyAndRun, std::vector<KeyAndRun>, std::greater<>> fronts;
  for (const std::vector<FrameExtent>& run : runs_) {
    cursors.emplace_back(file, run).advance();
    fronts.emplace(cursors.back().key(), cursors.size() - 1);
  }
  while (!fronts.empty()) {
    const auto [key, run] = fronts.top();
    fronts.pop();
    RunCursor& cursor = cursors[run];
    bool more = true;
    for (; more && cursor.key() == key; more = cursor.advance()) visit(key, cursor.text());
    if (more) fronts.emplace(cursor.key(), run);
  }
}

}  // namespace warpglass::accelsim
