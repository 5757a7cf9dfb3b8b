#include "capture/tracer_filter.h"

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

constexpr const char* kTracerFilterName = "DYNAMIC_KERNEL_RANGE";

// The tracer reads an end of 0 as no end, and lets a range start at 0.
NumberRange parse_tracer_range(std::string text) {
  if (text.empty() || text == "0") return {};
  if (text.ends_with("-0")) text.pop_back();
  if (text.starts_with("0-")) text[0] = '1';
  const std::vector<NumberRange> ranges = parse_number_ranges(text, kTracerFilterName);
  if (ranges.size() != 1)
    throw InputError("{}: put spaces between the ranges of '{}'", kTracerFilterName, printable(text));
  return ranges[0];
}

std::function<bool(const std::string&)> name_matcher(std::string_view pattern) {
  try {
    return [expression = std::regex(pattern.begin(), pattern.end())](const std::string& name) {
      return std::regex_match(name, expression);
    };
  } catch (const std::regex_error& error) {
    throw InputError("{}: '{}' is not a regular expression: {}", kTracerFilterName, printable(pattern), error.what());
  }
}

}  // namespace

TracerFilter::TracerFilter(std::string_view text) {
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    const size_t at = word.find('@');
    Item& item = items_.emplace_back(Item{parse_tracer_range(std::string(word.substr(0, at)))});
    if (at == std::string_view::npos) continue;
    for (const std::string_view pattern : split(word.substr(at + 1), ',')) item.names.push_back(name_matcher(pattern));
  }
  if (items_.empty()) items_.emplace_back();
}

bool TracerFilter::accepts(uint64_t number, const std::string& mangled_name) const {
  const auto matches = [&](const auto& name) { return name(mangled_name); };
  return std::any_of(items_.begin(), items_.end(), [&](const Item& item) {
    return item.range.holds(number) &&
           (item.names.empty() || std::any_of(item.names.begin(), item.names.end(), matches));
  });
}

uint64_t TracerFilter::last_number() const {
  uint64_t last = 0;
  for (const Item& item : items_) last = std::max(last, item.range.last);
  return last;
}

}  // namespace warpglass
