#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

namespace warpglass::emu {

// What clock() is to give in place of the virtual clock: by block, warp and the instruction's offset, in turn.
struct TimedClock : std::map<std::tuple<uint64_t, uint32_t, uint32_t>, std::vector<uint64_t>> {};

}  // namespace warpglass::emu
