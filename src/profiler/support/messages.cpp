#include "profiler/support/messages.h"

#include <unistd.h>
#include <utf8cpp/utf8.h>

#include "base/text.h"

namespace warpglass::profiler {

void warn(std::string_view message) { std::fprintf(stderr, "warpglass: %s\n", printable(message).c_str()); }

std::string valid_utf8(const std::string& text) { return utf8::replace_invalid(text, '?'); }

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return valid_utf8(name);
}

}  // namespace warpglass::profiler
