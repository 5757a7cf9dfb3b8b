#include "run/launch_filter.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_name(const std::string& pattern, const std::string& name) {
  return name.find(pattern) != std::string::npos || matches_glob(pattern, name);
}

class LaunchFilter {
 public:
  explicit LaunchFilter(const std::string& text);

  bool needs_header() const { return !names_.empty() || !tags_.empty(); }
  bool takes_index(size_t index) const;
  bool takes_header(const LaunchHeader& header) const;

 private:
  std::vector<std::pair<uint64_t, uint64_t>> ranges_;
  std::vector<std::string> names_;
  std::vector<std::string> tags_;
};

LaunchFilter::LaunchFilter(const std::string& text) {
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) continue;
    const size_t dash = item.find('-');
    const std::optional<int64_t> first = parse_integer(item.substr(0, dash));
    const std::optional<int64_t> last = dash == std::string_view::npos ? first
                                        : dash + 1 == item.size()      ? INT64_MAX
                                                                       : parse_integer(item.substr(dash + 1));
    if (first && last) {
      if (*last < *first) throw InputError("--kernels: the range {} runs backward", item);
      ranges_.emplace_back(*first, *last);
    } else if (item.starts_with("tag:")) {
      tags_.emplace_back(item.substr(4));
    } else {
      names_.emplace_back(item);
    }
  }
  if (ranges_.empty() && !needs_header()) ranges_.emplace_back(0, UINT64_MAX);
}

bool LaunchFilter::takes_index(size_t index) const {
  return std::any_of(ranges_.begin(), ranges_.end(),
                     [&](const auto& range) { return range.first <= index && index <= range.second; });
}

bool LaunchFilter::takes_header(const LaunchHeader& header) const {
  const std::string demangled = demangle(header.kernel);
  const auto by_name = [&](const std::string& pattern) {
    return matches_name(pattern, header.kernel) || matches_name(pattern, demangled);
  };
  const auto by_tag = [&](const std::string& pattern) {
    return pattern == header.tag || matches_glob(pattern, header.tag) || matches_glob(pattern + ".*", header.tag);
  };
  return std::any_of(names_.begin(), names_.end(), by_name) || std::any_of(tags_.begin(), tags_.end(), by_tag);
}

}  // namespace

std::vector<size_t> choose_launches(const std::vector<LaunchInput>& inputs, const std::string& text) {
  const LaunchFilter filter(text);
  std::vector<size_t> chosen;
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (filter.takes_index(index) || (filter.needs_header() && filter.takes_header(inputs[index].load_header())))
      chosen.push_back(index);
  }
  if (chosen.empty())
    throw InputError("--kernels '{}' matches none of the {} launches; `warpglass dump` lists them", printable(text),
                     inputs.size());
  return chosen;
}

}  // namespace warpglass
