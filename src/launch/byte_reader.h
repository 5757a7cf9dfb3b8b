#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/error.h"

namespace warpglass {

// Reads little-endian fields one after another. Reading past the end is an InputError that starts with `source`.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const std::string& source) : bytes_(bytes), source_(&source) {}

  bool at_end() const { return position_ == bytes_.size(); }
  uint64_t position() const { return position_; }
  uint64_t remaining() const { return bytes_.size() - position_; }

  ByteReader& seek(uint64_t position) {
    if (position > bytes_.size()) fail();
    position_ = position;
    return *this;
  }

  std::string_view take(uint64_t count) {
    if (count > remaining()) fail();
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  // Up to the next zero byte.
  std::string_view text() {
    const size_t end = bytes_.find('\0', position_);
    if (end == std::string_view::npos) fail();
    const std::string_view result = take(end - position_);
    ++position_;
    return result;
  }

  int64_t leb128(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 63; shift += 7) {
      const uint64_t byte = read<uint8_t>();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return is_signed && byte >= 0x40 ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    fail();
  }

  [[noreturn]] void fail() const { throw InputError("{} is cut short or damaged", *source_); }

 private:
  std::string_view bytes_;
  const std::string* source_;
  uint64_t position_ = 0;
};

}  // namespace warpglass
