#include "emu/instructions/lane_data.h"

#include <cstring>

namespace warpglass::emu {
namespace {

template <class Visit>
void with_width(int bytes, Visit visit) {
  if (bytes == 4) return visit(std::integral_constant<int, 4>());
  if (bytes == 16) return visit(std::integral_constant<int, 16>());
  if (bytes == 8) return visit(std::integral_constant<int, 8>());
  if (bytes == 2) return visit(std::integral_constant<int, 2>());
  visit(std::integral_constant<int, 1>());
}

void load_lanes(LaneData data, const LanePointers& from, bool contiguous, LaneMask read, Registers& registers,
                ResultRegisters into, LaneMask written) {
  with_width(data.bytes, [&](auto width) {
    constexpr int kWords = (width + 3) / 4;
    uint32_t words[kWarpLanes][kWords];
    if (contiguous && width >= 4) {
      std::memcpy(words, from[0], sizeof words);
    } else {
      if (width < 4 || read != kAllLanes) std::memset(words, 0, sizeof words);
      for_each_bit(
          read, [&](int lane) { std::memcpy(words[lane], contiguous ? from[0] + lane * width : from[lane], width); });
    }
    for (int index = 0; index < kWords; ++index) {
      Lanes values;
      for (int lane = 0; lane < kWarpLanes; ++lane) values[lane] = data.extend(words[lane][index]);
      into.write(registers, index, values, written);
    }
  });
}

void store_lanes(LaneData data, const Registers& registers, SourceRegisters from, const LanePointers& into,
                 bool contiguous, LaneMask lanes) {
  with_width(data.bytes, [&](auto width) {
    constexpr int kWords = (width + 3) / 4;
    uint32_t words[kWarpLanes][kWords];
    for (int index = 0; index < kWords; ++index) {
      const Lanes& values = from.at(registers, index);
      for (int lane = 0; lane < kWarpLanes; ++lane) words[lane][index] = values[lane];
    }
    if (contiguous && width >= 4) {
      std::memcpy(into[0], words, sizeof words);
    } else {
      for_each_bit(
          lanes, [&](int lane) { std::memcpy(contiguous ? into[0] + lane * width : into[lane], words[lane], width); });
    }
  });
}

}  // namespace

LaneData LaneData::take(Binder& binder) {
  constexpr LaneData kWidths[] = {{4, 0}, {8, 0}, {16, 0}, {1, 0}, {1, 0x80}, {2, 0}, {2, 0x8000}};
  return kWidths[binder.choose("32 64 128 U8 S8 U16 S16", 0)];
}

void LaneData::load(const LanePointers& from, bool contiguous, LaneMask read, Registers& registers,
                    ResultRegisters into, LaneMask written) const {
  fastest<load_lanes>()(*this, from, contiguous, read, registers, into, written);
}

void LaneData::store(const Registers& registers, SourceRegisters from, const LanePointers& into, bool contiguous,
                     LaneMask lanes) const {
  fastest<store_lanes>()(*this, registers, from, into, contiguous, lanes);
}

LaneData::Bytes LaneData::of_lane(const Registers& registers, SourceRegisters from, int lane) const {
  Bytes value = {};
  for (int index = 0; index < this->registers(); ++index)
    std::memcpy(&value[4 * index], &from.at(registers, index)[lane], 4);
  return value;
}

}  // namespace warpglass::emu
