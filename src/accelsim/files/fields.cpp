#include "accelsim/files/fields.h"

#include "base/text.h"

namespace warpglass::accelsim {

void Fields::reject(const char* what) const {
  if (at_end()) throw LineError("the line ends where {} should be", what);
  throw LineError("expected {}, found '{}'", what, excerpt(peek()));
}

KeyAndValue split_assignment(std::string_view line) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return {};
  return {trim(line.substr(0, equals)), trim(line.substr(equals + 1))};
}

Dim3 parse_dim3(std::string_view text, const char* what) {
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  const std::vector<std::string_view> parts = split(bracketed ? text.substr(1, text.size() - 2) : text, ',');
  if (parts.size() != 3) throw LineError("expected {} as x,y,z, found '{}'", what, excerpt(text));
  return {Fields(parts[0]).count(what), Fields(parts[1]).count(what), Fields(parts[2]).count(what)};
}

std::string excerpt(std::string_view text) {
  constexpr size_t kMostBytes = 48;
  return printable(text.substr(0, kMostBytes)) + (text.size() > kMostBytes ? "..." : "");
}

}  // namespace warpglass::accelsim
