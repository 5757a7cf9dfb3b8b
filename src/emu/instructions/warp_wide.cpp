// Instructions whose lanes see each other's values.
#include "emu/bind/binder.h"
#include "emu/instructions/instruction_set.h"

namespace warpglass::emu {
namespace {

template <class LaneToRead>
void bind_shuffle_mode(Binder& binder, bool upward, LaneToRead lane_to_read) {
  const auto in_range = binder.result<bool>();
  const auto result = binder.result<uint32_t>();
  const std::array sources = {binder.source<int32_t>(), binder.source<int32_t>(), binder.source<int32_t>()};
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = sources[0].read(registers);
    const auto operand = sources[1].read(registers);
    const auto limits = sources[2].read(registers);
    Lanes from;
    Output<bool> valid;
    const int direction = upward ? -1 : 1;
    for (int lane = 0; lane < kWarpLanes; ++lane) {
      const int segment = limits[lane] >> 8 & 31;
      const int limit = (lane & segment) | (limits[lane] & 31 & ~segment);
      const int other = lane_to_read(lane, operand[lane] & 31, segment);
      valid.set(lane, (limit - other) * direction >= 0);
      from[lane] = (limit - other) * direction >= 0 ? other : lane;
    }
    result.compute(registers, lanes, [&](int lane) { return values[from[lane]]; });
    in_range.write(registers, valid, lanes);
  });
}

void bind_shuffle(Binder& binder) {
  const int mode = binder.choose("IDX UP DOWN BFLY");
  if (mode == 0)
    bind_shuffle_mode(binder, false, [](int lane, int b, int segment) { return (lane & segment) | (b & ~segment); });
  if (mode == 1) bind_shuffle_mode(binder, true, [](int lane, int b, int) { return lane - b; });
  if (mode == 2) bind_shuffle_mode(binder, false, [](int lane, int b, int) { return lane + b; });
  if (mode == 3) bind_shuffle_mode(binder, false, [](int lane, int b, int) { return lane ^ b; });
}

void bind_vote(Binder& binder) {
  const int mode = binder.choose("ANY ALL EQ");
  if (binder.is_predicate()) binder.insert(0, "RZ");
  const auto ballot = binder.result<uint32_t>();
  const auto outcome = binder.result<bool>();
  const auto votes = binder.source<bool>();
  binder.run([=](Registers& registers, LaneMask lanes) {
    const LaneMask ayes = votes.mask(registers) & lanes;
    ballot.broadcast(registers, ayes, lanes);
    outcome.write(registers, ones_if(mode == 0 ? ayes != 0 : ayes == lanes || (mode == 2 && ayes == 0)), lanes);
  });
}

void bind_warp_reduce(Binder& binder) {
  binder.choose("OR");
  const auto result = binder.result<uint32_t>();
  const auto source = binder.source<uint32_t>();
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    uint32_t total = 0;
    for (int lane = 0; lane < kWarpLanes; ++lane) total |= values[lane] & ones_if(has_lane(lanes, lane));
    result.broadcast(registers, total, lanes);
  });
}

// The predicate says that a lane's value is not the one taken.
void bind_to_uniform(Binder& binder) {
  if (!binder.is_predicate()) binder.insert(0, "PT");
  const Source<bool> named = Binder::predicate_source(binder.peek());
  const bool accumulates = binder.take("OR");
  if (accumulates) binder.facts().values.add(Places::kFirstPredicate + named.index, 1);
  const auto differs = binder.result<bool>();
  const auto result = binder.result<uint32_t>();
  const auto source = binder.source<uint32_t>();
  binder.facts().lane_local = true;
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    const uint32_t taken = values[first_lane(lanes)];
    const LaneMask others = lanes_where([=](int lane) { return values[lane] != taken; });
    differs.write(registers, others | (accumulates ? named.mask(registers) : 0), lanes);
    result.broadcast(registers, taken, lanes);
  });
}

void bind_elect(Binder& binder) {
  const auto elected = binder.result<bool>();
  const auto number = binder.result<uint32_t>();
  const auto candidates = binder.source<bool>();
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const LaneMask standing = lanes & candidates.mask(registers);
    elected.write(registers, standing & (0 - standing), lanes);
    number.broadcast(registers, first_lane(standing), lanes);
  });
}

}  // namespace

InstructionRows warp_wide_instructions() {
  return {{"SHFL", bind_shuffle},
          {"VOTE VOTEU", bind_vote},
          {"REDUX", bind_warp_reduce},
          {"R2UR", bind_to_uniform},
          {"ELECT", bind_elect}};
}

}  // namespace warpglass::emu
