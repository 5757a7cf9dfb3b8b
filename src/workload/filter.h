// Chooses part of a workload.
#pragma once

#include <functional>

#include "workload/workload.h"

namespace warpglass {

// The pattern is part of the name or a glob of all of it, mangled or not.
bool matches_kernel_name(const std::string& pattern, const std::string& mangled);

// The value of --kernels, whose syntax run/launch_filter.h gives.
class LaunchFilter {
 public:
  explicit LaunchFilter(const std::string& text);

  bool takes_all() const { return ranges_.empty() && !needs_header(); }
  bool needs_header() const { return !names_.empty() || !tags_.empty(); }
  bool takes_index(size_t index) const;
  bool takes_header(const LaunchHeader& header) const;
  bool takes_tag(const std::string& tag) const;

 private:
  std::vector<std::pair<uint64_t, uint64_t>> ranges_;
  std::vector<std::string> names_;
  std::vector<std::string> tags_;
};

// Drops the other nodes. One that waited for a dropped node waits for what that one did.
void keep_nodes(Workload& workload, const std::function<bool(const Node&)>& is_kept);

}  // namespace warpglass
