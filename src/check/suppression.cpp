#include "check/suppression.h"

#include <algorithm>

#include "base/text.h"
#include "workload/filter.h"

namespace warpglass::check {

Suppression::Suppression(std::string_view text) {
  const size_t at = text.find('@');
  kernel_ = trim(text.substr(0, at));
  if (at == std::string_view::npos && !kernel_.empty()) return;
  const std::string_view place = at != std::string_view::npos ? trim(text.substr(at + 1)) : "";
  const size_t colon = place.rfind(':');
  const std::string_view number = trim(place.substr(colon + 1));
  if (colon != std::string_view::npos) file_ = trim(place.substr(0, colon));
  (number.starts_with("0x") ? offset_ : line_) = parse_integer(number);
  if (!line_ && !offset_)
    throw InputError("'{}' is not a suppression; write KERNEL, KERNEL@FILE:LINE, KERNEL@LINE or KERNEL@0xOFFSET",
                     printable(text));
}

bool Suppression::is_at(const FoundAccess& access) const {
  const bool is_in_file = file_.empty() || access.file == file_ || access.file.ends_with('/' + file_);
  return is_in_file && (line_ == access.line || offset_ == access.offset);
}

bool Suppression::covers(const Finding& finding) const {
  if (!kernel_.empty() && !matches_kernel_name(kernel_, finding.kernel)) return false;
  return (!line_ && !offset_) ||
         std::ranges::any_of(finding.accesses, [&](const FoundAccess& access) { return is_at(access); });
}

std::vector<Suppression> read_suppressions(const Path& file) {
  const std::string text = read_text_file(file);
  std::vector<Suppression> suppressions;
  size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    ++number;
    try {
      if (const std::string_view entry = trim(line.substr(0, line.find('#'))); !entry.empty())
        suppressions.emplace_back(entry);
    } catch (const InputError& error) {
      throw InputError("{}, line {}: {}", file.string(), number, error.what());
    }
  }
  return suppressions;
}

}  // namespace warpglass::check
