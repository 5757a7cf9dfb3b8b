#pragma once

#include <charconv>
#include <string>

#include "trace/events.h"

namespace warpglass::accelsim {

// Builds a record field by field. Each field is followed by a blank, as the tracer writes them.
class RecordText {
 public:
  std::string_view view() const { return text_; }
  void clear() { text_.clear(); }

  void add_text(std::string_view fields) { text_ += fields; }
  void add_decimal(int64_t value) { add_number(value, 10, 1); }
  void add_hex(uint64_t value, size_t least_digits) { add_number(value, 16, least_digits); }
  void add_address(Address address) {
    text_ += "0x";
    add_hex(address, 1);
  }

  // The mode and its payload, in the shortest mode that fits.
  void add_addresses(LaneMask mask, const LaneAddresses& addresses);
  // One register's group of values.
  void add_values(LaneMask mask, const std::array<uint64_t, kWarpLanes>& values, size_t digits);

 private:
  template <class Number>
  void add_number(Number value, int base, size_t least_digits) {
    char digits[24];
    char* const end = std::to_chars(digits, digits + sizeof digits - 1, value, base).ptr;
    const size_t count = end - digits;
    if (count < least_digits) text_.append(least_digits - count, '0');
    *end = ' ';
    text_.append(digits, count + 1);
  }

  std::string text_;
};

}  // namespace warpglass::accelsim
