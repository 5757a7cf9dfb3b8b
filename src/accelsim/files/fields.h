#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/units.h"

namespace warpglass::accelsim {

// What is wrong with one line. The reader that holds the line adds the file and the place.
class LineError : public InputError {
 public:
  using InputError::InputError;
};

// Reads the blank-separated fields of a line. `what` names the field in a LineError.
class Fields {
 public:
  explicit Fields(std::string_view line) : at_(line.data()), end_(line.data() + line.size()) { skip_blanks(); }

  bool at_end() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }
  std::string_view peek() const {
    const char* end = at_;
    while (!ends_field(end)) ++end;
    return {at_, static_cast<size_t>(end - at_)};
  }

  // Passes `text`, which may be several fields, if it comes next.
  bool take(std::string_view text) { return rest().starts_with(text) && move_to(at_ + text.size()); }

  std::string_view word(const char* what) {
    const std::string_view field = peek();
    if (field.empty()) reject(what);
    move_to(at_ + field.size());
    return field;
  }

  uint64_t hex(const char* what, int least_digits, int most_digits) {
    return hex_from(at_, what, least_digits, most_digits);
  }

  bool at_address() const { return rest().starts_with("0x"); }
  Address address(const char* what) {
    if (!at_address()) reject(what);
    return hex_from(at_ + 2, what, 1, 16);
  }

  // Wraps at 64 bits: tracers print some immediates as unsigned.
  std::optional<int64_t> try_decimal() {
    const bool negative = at_ != end_ && *at_ == '-';
    const char* const first = at_ + (negative ? 1 : 0);
    const char* end = first;
    uint64_t value = 0;
    for (; end != end_ && static_cast<uint8_t>(*end - '0') < 10; ++end) value = value * 10 + (*end - '0');
    if (end == first || end - first > 20 || !move_to(end)) return std::nullopt;
    return static_cast<int64_t>(negative ? 0 - value : value);
  }

  int64_t decimal(const char* what) {
    const std::optional<int64_t> value = try_decimal();
    if (!value) reject(what);
    return *value;
  }

  uint32_t count(const char* what, uint32_t most = UINT32_MAX) {
    const Fields before = *this;
    const auto value = static_cast<uint64_t>(decimal(what));
    if (value > most) before.reject(what);
    return value;
  }

  [[noreturn]] void reject(const char* what) const;

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  static uint32_t hex_digit(char letter) {
    const auto number = static_cast<uint8_t>(letter - '0');
    const auto from_a = static_cast<uint8_t>((letter | 0x20) - 'a');
    return number < 10 ? number : from_a + 10U;
  }

  bool ends_field(const char* at) const { return at == end_ || is_blank(*at); }
  void skip_blanks() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
  }
  bool move_to(const char* field_end) {
    if (!ends_field(field_end)) return false;
    at_ = field_end;
    skip_blanks();
    return true;
  }

  uint64_t hex_from(const char* first, const char* what, int least_digits, int most_digits) {
    const char* end = first;
    uint64_t value = 0;
    for (; end != end_ && hex_digit(*end) < 16; ++end) value = value << 4 | hex_digit(*end);
    if (end - first < least_digits || end - first > most_digits || !move_to(end)) reject(what);
    return value;
  }

  const char* at_;
  const char* end_;
};

struct KeyAndValue {
  std::string_view key;
  std::string_view value;
};

// "key = value", both trimmed. The key is empty if there is no equals sign.
KeyAndValue split_assignment(std::string_view line);

// "x,y,z", with or without parentheses.
Dim3 parse_dim3(std::string_view text, const char* what);

// The start of a user's text, fit for a message.
std::string excerpt(std::string_view text);

}  // namespace warpglass::accelsim
