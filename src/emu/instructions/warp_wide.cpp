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
  const int operation = binder.choose("AND OR XOR SUM MIN MAX", 0);
  const uint32_t bias = binder.take("S32") && operation >= 4 ? 0x80000000 : 0;
  const auto result = binder.result<uint32_t>();
  const auto source = binder.source<uint32_t>();
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    std::array<uint32_t, 6> totals = {~0U, 0, 0, 0, ~0U, 0};
    for_each_bit(lanes, [&](int lane) {
      const uint32_t value = values[lane] ^ bias;
      totals = {totals[0] & value, totals[1] | value,          totals[2] ^ value,
                totals[3] + value, std::min(totals[4], value), std::max(totals[5], value)};
    });
    result.broadcast(registers, totals[operation] ^ bias, lanes);
  });
}

template <class T>
void bind_match_of(Binder& binder) {
  const bool all = binder.choose("ANY ALL") == 1;
  if (!all) binder.insert(0, "PT");
  const auto agreed = binder.result<bool>();
  const auto result = binder.result<uint32_t>();
  const auto source = binder.source<T>();
  binder.run([=](Registers& registers, LaneMask lanes) {
    const auto values = source.read(registers);
    Output<uint32_t> output = {};
    LaneMask peers = 0;
    for (LaneMask left = lanes; left != 0; left &= ~peers) {
      peers =
          lanes & lanes_where([values, value = values[first_lane(left)]](int lane) { return values[lane] == value; });
      for_each_bit(all && peers != lanes ? 0 : peers, [&](int lane) { output.set(lane, peers); });
    }
    result.write(registers, output, lanes);
    agreed.write(registers, ones_if(peers == lanes), lanes);
  });
}

void bind_match(Binder& binder) {
  binder.take("U64") ? bind_match_of<uint64_t>(binder) : bind_match_of<uint32_t>(binder);
}

// Transposes 8 by 8 halves, of which each lane holds two of a row.
void bind_move_matrix(Binder& binder) {
  binder.choose("16");
  binder.choose("MT88");
  const auto result = binder.result<uint32_t>();
  const auto source = binder.source<uint32_t>();
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    result.compute(registers, lanes, [values = source.read(registers)](int lane) {
      const auto of_row = [=](int row) { return values[4 * row + lane / 8] >> lane / 4 % 2 * 16 & 0xffff; };
      return of_row(lane % 4 * 2) | of_row(lane % 4 * 2 + 1) << 16;
    });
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
  return {{"SHFL", bind_shuffle},     {"VOTE VOTEU", bind_vote}, {"REDUX", bind_warp_reduce}, {"MATCH", bind_match},
          {"MOVM", bind_move_matrix}, {"R2UR", bind_to_uniform}, {"ELECT", bind_elect}};
}

}  // namespace warpglass::emu
