#pragma once

#include <algorithm>
#include <span>

#include "base/files.h"
#include "trace/file_layout.h"
#include "trace/payload.h"
#include "trace/trace_info.h"

namespace warpglass {

bool is_trace_file(const Path& path);

// An open trace. Any number of threads may read blocks from it. Damage is an InputError when it is met.
class TraceFile {
 public:
  explicit TraceFile(const Path& path) : TraceFile(path, std::nullopt) {}
  // The file's writer may hand over what it wrote, which saves parsing the code again.
  TraceFile(const Path& path, std::optional<TraceInfo> written);

  const TraceInfo& info() const { return info_; }
  const Path& path() const { return file_.path(); }

 private:
  friend class BlockReader;
  friend class WarpReader;

  template <class T>
  void read_frame(FrameExtent extent, std::vector<T>& into) const;
  [[noreturn]] void reject() const;

  RandomAccessFile file_;
  TraceInfo info_;
  std::vector<BlockIndexEntry> index_;
  std::vector<uint8_t> step_words_;
};

// One block's streams. It holds each warp's last page, and one other page a warp at a time.
class BlockReader {
 public:
  // Keeps the buffers of the block before.
  void open(const TraceFile& file, uint64_t block_index);

 private:
  friend class WarpReader;

  struct Stream {
    std::span<const uint32_t> tail;
    size_t next_entry = 0;
    std::vector<uint32_t> page;
  };

  // Empty at the end of the stream.
  std::span<const uint32_t> next_page(uint32_t warp);

  const TraceFile* file_ = nullptr;
  std::vector<uint32_t> tails_;
  std::vector<PageEntry> directory_;
  std::vector<Stream> streams_;
};

// Walks one warp's stream: while (advance()) { index(), active(), then take() exactly once }.
class WarpReader {
 public:
  struct Step {
    LaneMask executing;  // the active lanes that passed the guard
    Payload payload;     // valid until the next advance()
  };

  WarpReader() = default;
  WarpReader(BlockReader& block, uint32_t warp) : block_(&block), warp_(warp) {}

  bool advance() { return ++index_ < run_end_ || begin_run(); }
  // advance(), if that needs no new run.
  bool advance_in_run() { return index_ + 1 < run_end_ && ++index_ != 0; }
  void prefetch() const { __builtin_prefetch(at_ + 4); }
  uint32_t index() const { return index_; }
  LaneMask active() const { return active_; }

  Step take() { return take(block_->file_->step_words_[index_]); }

  // For a caller that has step_words_of(the instruction) at hand.
  [[gnu::always_inline]] Step take(uint8_t words) {
    Step step = {active_, {}};
    if ((words & kStepGuardMask) != 0) {
      if (at_ == end_) reject();
      step.executing = *at_++;
    }
    if ((words & kStepPayload) != 0 && step.executing != 0) {
      step.payload = {at_, step.executing};
      __builtin_prefetch(at_ + 24);
      skip_events();
      // The next event often comes at once, and repeats a pattern that has left the host's cache.
      if (at_ != end_) {
        const uint32_t* const pattern = at_ - std::min<ptrdiff_t>(EventHeader{*at_}.small(), at_ - page_);
        for (const uint32_t word : {0, 16, 33}) __builtin_prefetch(pattern + word);
      }
    }
    return step;
  }

 private:
  bool begin_run();
  [[noreturn]] void reject() const;

  void skip_events() {
    for (EventHeader header{EventHeader::kMore}; header.more(); at_ += header.words()) {
      if (at_ == end_) reject();
      header = {*at_};
      if (header.words() > end_ - at_) reject();
      if (header.form() == AccessForm::repeated_pattern &&
          (header.small() > at_ - page_ || header.small() < EventHeader::kPatternWords))
        reject();
    }
  }

  const uint32_t* at_ = nullptr;
  const uint32_t* end_ = nullptr;
  uint32_t index_ = 0;
  uint32_t run_end_ = 0;
  LaneMask active_ = 0;
  const uint32_t* page_ = nullptr;
  BlockReader* block_ = nullptr;
  uint32_t warp_ = 0;
};

}  // namespace warpglass
