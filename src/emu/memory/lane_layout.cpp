#include "emu/memory/lane_layout.h"

#include <algorithm>

#include "trace/warp_recorder.h"

namespace warpglass::emu {
namespace {

void analyse_layout(LaneLayout& layout) {
  const LaneMask lanes = layout.lanes;
  const int first = first_lane(lanes);
  const uint32_t stride = first + 1 < kWarpLanes ? static_cast<int16_t>(layout.offsets[first + 1]) : 0;
  int32_t lowest = 0;
  int32_t highest = 0;
  uint32_t off_stride = 0;
  uint32_t bits = 0;
  for (int lane = 0; lane < kWarpLanes; ++lane) {
    const uint32_t offset = layout.offsets[lane];
    lowest = std::min(lowest, static_cast<int32_t>(offset));
    highest = std::max(highest, static_cast<int32_t>(offset));
    off_stride |= offset ^ ((lane - first) * stride & ones_if(has_lane(lanes, lane)));
    bits |= offset;
  }
  layout.lowest = lowest;
  layout.highest = highest;
  layout.stride = static_cast<int32_t>(stride);
  layout.strided = off_stride == 0;
  layout.offset_bits = bits;
  if (!layout.strided) layout.hash = WarpRecorder::hash_of(layout.offsets);
}

}  // namespace

void LaneLayout::analyse() { fastest<analyse_layout>()(*this); }

}  // namespace warpglass::emu
