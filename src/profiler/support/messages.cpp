#include "profiler/support/messages.h"

#include <unistd.h>

#include <bit>
#include <cstdint>

#include "base/text.h"

namespace warpglass::profiler {
namespace {

// 0 if the text does not start with a well-formed character.
size_t character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

void warn(std::string_view message) { std::fprintf(stderr, "warpglass: %s\n", printable(message).c_str()); }

std::string valid_utf8(std::string text) {
  for (size_t at = 0; at < text.size();) {
    const size_t length = character_length(std::string_view(text).substr(at));
    if (length == 0) text[at++] = '?';
    at += length;
  }
  return text;
}

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return valid_utf8(name);
}

}  // namespace warpglass::profiler
