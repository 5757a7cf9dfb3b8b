// Chooses part of a workload.
#pragma once

#include <functional>

#include "base/error.h"
#include "workload/workload.h"

namespace warpglass {

// The pattern is part of the name or a glob of all of it, mangled or not.
bool matches_kernel_name(const std::string& pattern, const std::string& mangled);

using IndexRange = std::pair<uint64_t, uint64_t>;  // the first and the last

// "7", "3-9" or "12-", which ends at UINT64_MAX; nothing for other text. It may run backward.
std::optional<IndexRange> parse_range(std::string_view text);
// Such ranges between commas, of numbers from 1 on. Errors start with `source`.
std::vector<IndexRange> parse_ranges_from_one(std::string_view text, std::string_view source);

// The value of --kernels, whose syntax run/launch_filter.h gives. Every command chooses launches with it.
class LaunchFilter {
 public:
  explicit LaunchFilter(const std::string& text);
  // The older spellings: --launches, and each --kernel.
  static LaunchFilter of_numbers_from_one(std::string_view text);
  static LaunchFilter of_name_parts(const std::vector<std::string>& parts);

  bool takes_all() const { return ranges_.empty() && !needs_header(); }
  bool needs_header() const { return !names_.empty() || !tags_.empty(); }
  bool takes(uint64_t index, const std::string& kernel, const std::string& tag) const;
  bool takes_index(size_t index) const;
  bool takes_name(const std::string& kernel) const;
  bool takes_header(const LaunchHeader& header) const { return takes_name(header.kernel) || takes_tag(header.tag); }
  bool takes_tag(const std::string& tag) const;
  // No later launch is taken.
  uint64_t last_index() const;

  const std::vector<IndexRange>& ranges() const { return ranges_; }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& tags() const { return tags_; }

 private:
  std::vector<IndexRange> ranges_;
  std::vector<std::string> names_;
  std::vector<std::string> tags_;
};

InputError no_launch_matches(const std::string& filter, size_t launches);

// Drops the other nodes. One that waited for a dropped node waits for what that one did.
void keep_nodes(Workload& workload, const std::function<bool(const Node&)>& is_kept);

}  // namespace warpglass
