#include "launch/source_places.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace warpglass {

const SourceLine* source_line_at(const LaunchHeader& header, uint32_t offset) {
  const auto next = std::ranges::upper_bound(header.source_lines, offset, {}, &SourceLine::offset);
  return next == header.source_lines.begin() || std::prev(next)->line == 0 ? nullptr : &*std::prev(next);
}

bool is_library_source(const Path& file) {
  constexpr const char* kPatterns[] = {"*/targets/*-linux/include/*",
                                       "/usr/local/cuda*/include/*",
                                       "/opt/cuda*/include/*",
                                       "*/nvidia/cu*/include/*",
                                       "/usr/include/*",
                                       "/usr/lib/gcc/*",
                                       "*/triton/language/*",
                                       "*/triton/experimental/gluon/*",
                                       "*-packages/triton/*",
                                       "*/torch/_inductor/runtime/*"};
  const Path plain = file.lexically_normal();
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return fnmatch(pattern, plain.c_str(), 0) == 0; });
}

std::string with_source_lines(std::string message, const LaunchHeader& header) {
  constexpr std::string_view kLead = "at 0x";
  for (size_t at = 0; (at = message.find(kLead, at)) != std::string::npos;) {
    at += kLead.size();
    const size_t quote = message.find(" `", at);
    const size_t end = quote == std::string::npos ? quote : message.find('`', quote + 2);
    const std::optional<uint64_t> offset = parse_hex(std::string_view(message).substr(at, quote - at));
    if (const SourceLine* const place = offset && end != std::string::npos ? source_line_at(header, *offset) : nullptr)
      message.insert(end + 1, fmt::format(" ({}:{})", printable(Path(place->file).filename().string()), place->line));
  }
  return message;
}

}  // namespace warpglass
