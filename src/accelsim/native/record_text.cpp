#include "accelsim/native/record_text.h"

namespace warpglass::accelsim {

void RecordText::add_addresses(LaneMask mask, const LaneAddresses& addresses) {
  if (mask == 0) return add_text("1 0x0 0 ");
  const int first = std::countr_zero(mask);
  const int count = std::popcount(mask);
  bool strided = count > 1 && std::countr_one(mask >> first) == count;
  const Address stride = strided ? addresses[first + 1] - addresses[first] : 0;
  for (int lane = first + 2; strided && lane < first + count; ++lane)
    strided = addresses[lane] - addresses[lane - 1] == stride;
  add_text(strided ? "1 " : "2 ");
  add_address(addresses[first]);
  if (strided) return add_decimal(static_cast<int64_t>(stride));
  int previous = first;
  for_each_bit(mask & (mask - 1), [&](int lane) {
    add_decimal(static_cast<int64_t>(addresses[lane] - addresses[previous]));
    previous = lane;
  });
}

void RecordText::add_values(LaneMask mask, const std::array<uint64_t, kWarpLanes>& values, size_t digits) {
  const uint64_t first = mask != 0 ? values[std::countr_zero(mask)] : 0;
  bool uniform = true;
  for_each_bit(mask, [&](int lane) { uniform &= values[lane] == first; });
  add_text(uniform ? "1 " : "32 ");
  if (uniform) return add_hex(first, digits);
  for (const uint64_t value : values) add_hex(value, digits);
}

}  // namespace warpglass::accelsim
