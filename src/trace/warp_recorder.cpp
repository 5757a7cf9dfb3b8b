#include "trace/warp_recorder.h"

#include "base/zstd.h"
#include "trace/file_layout.h"

namespace warpglass {
namespace {

using LaneWords = std::array<uint32_t, kWarpLanes>;

template <class Make>
constexpr LaneWords lane_table(Make make) {
  LaneWords table = {};
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) table[lane] = make(lane);
  return table;
}

constexpr LaneWords kLaneBits = lane_table([](uint32_t lane) { return 1U << lane; });
constexpr LaneWords kHashSalts = lane_table([](uint32_t lane) { return (lane + 1) * (lane + 77) * 0x9e3779b1U; });

uint32_t if_in(LaneMask lanes, int lane, uint32_t value) { return (lanes & kLaneBits[lane]) != 0 ? value : 0; }

}  // namespace

uint64_t WarpRecorder::hash_of(const LaneWords& offsets) {
  constexpr int kHalf = kWarpLanes / 2;
  uint64_t sum = 0;
  for (int lane = 0; lane < kHalf; ++lane) {
    sum += uint64_t{offsets[lane] + kHashSalts[lane]} * (offsets[lane + kHalf] + kHashSalts[lane + kHalf]);
  }
  return (sum ^ sum >> 29) * 0x9e3779b97f4a7c15;
}

void WarpRecorder::begin_run(uint32_t index, LaneMask active) {
  close_run();
  state_.run = words_.size();
  state_.active = active;
  words_.push_back(index);
  words_.push_back(0);
  words_.push_back(active);
}

void WarpRecorder::close_run() {
  if (state_.next_index == UINT32_MAX) return;
  words_[state_.run + 1] = open_instructions();
  state_.closed_instructions += open_instructions();
  state_.next_index = UINT32_MAX;
}

void WarpRecorder::end_page() {
  close_run();
  unwritten_pages_.push_back(zstd_compress(bytes_of<uint32_t>(words_), kTraceCompressionLevel));
  drop_page();
}

void WarpRecorder::drop_page() {
  close_run();
  words_.clear();
  patterns_ = {};
  ++state_.page;
}

WarpRecorder::Mark WarpRecorder::mark() const {
  Mark here = state_;
  here.words = words_.size();
  return here;
}

bool WarpRecorder::rewind(const Mark& mark) {
  if (mark.page != state_.page || mark.words > words_.size()) return false;
  state_ = mark;
  words_.resize(mark.words);
  for (uint32_t& at : patterns_) at = at < mark.words ? at : 0;
  return true;
}

void WarpRecorder::add_access(Space space, LaneMask lanes, const uint32_t* addresses) {
  if (lanes == 0) return;
  const uint32_t base = addresses[std::countr_zero(lanes)];
  LaneWords offsets;
  for (int lane = 0; lane < kWarpLanes; ++lane) offsets[lane] = if_in(lanes, lane, addresses[lane] - base);
  add_offsets(space, lanes, base, offsets);
}

void WarpRecorder::add_access(Space space, LaneMask lanes, const LaneAddresses& addresses) {
  if (lanes == 0) return;
  const Address base = addresses[std::countr_zero(lanes)];
  LaneWords offsets;
  uint32_t far = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    const uint64_t offset = addresses[lane] - base;
    offsets[lane] = if_in(lanes, lane, static_cast<uint32_t>(offset));
    far |= if_in(lanes, lane, (offset + 0x80000000) >> 32);
  }
  if (far == 0) return add_offsets(space, lanes, base, offsets);
  begin_access(EventHeader::of_access(space, AccessForm::scattered, 0), lanes, base);
  uint32_t* const wide = grow(2 * kWarpLanes);
  for_each_bit(lanes, [&](int lane) { std::memcpy(wide + 2 * lane, &addresses[lane], sizeof(Address)); });
}

void WarpRecorder::add_offsets(Space space, LaneMask lanes, Address base, const LaneWords& offsets) {
  const int first = std::countr_zero(lanes);
  const auto stride = static_cast<int16_t>(first + 1 < kWarpLanes ? offsets[first + 1] : 0);
  uint32_t off_stride = 0;
  uint32_t expected = -first * stride;
  for (int lane = 0; lane < kWarpLanes; ++lane, expected += stride)
    off_stride |= offsets[lane] ^ if_in(lanes, lane, expected);
  if (off_stride == 0) return add_strided_access(space, lanes, base - int64_t{stride} * first, stride);
  add_patterned_access(space, lanes, base, offsets, hash_of(offsets));
}

void WarpRecorder::add_patterned_access(Space space, LaneMask lanes, Address base, const LaneWords& offsets,
                                        uint64_t hash) {
  uint32_t& known = patterns_[hash >> 59];
  if (known != 0 && words_.size() - known < UINT16_MAX &&
      std::memcmp(&words_[known + 2], offsets.data(), sizeof offsets) == 0) {
    begin_access(EventHeader::of_access(space, AccessForm::repeated_pattern, 0), lanes, base);
    words_[last_event_] |= (last_event_ - known) << 16;
    return;
  }
  begin_access(EventHeader::of_access(space, AccessForm::new_pattern, 0), lanes, base);
  known = words_.size();
  uint32_t* const pattern = grow(EventHeader::kPatternWords);
  std::memcpy(pattern, &hash, sizeof hash);
  std::memcpy(pattern + 2, offsets.data(), sizeof offsets);
}

}  // namespace warpglass
