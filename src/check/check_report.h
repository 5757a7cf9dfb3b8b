#pragma once

#include <map>
#include <set>

#include "check/suppression.h"

namespace warpglass::check {

// The findings of many launches. One that comes again in a later launch of its kernel is only counted.
class CheckReport {
 public:
  explicit CheckReport(std::vector<Suppression> suppressions = {}) : suppressions_(std::move(suppressions)) {}

  void add(size_t launch, LaunchFindings found);
  bool has_errors() const { return count_of(Severity::error) != 0; }

  // Errors come first. For a terminal, only the first few warnings of each kernel are shown unless all are asked for.
  std::string text(bool shows_all_warnings) const;
  Json json() const;

 private:
  size_t count_of(Severity severity) const;
  std::vector<const Finding*> errors_first() const;

  std::vector<Suppression> suppressions_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> positions_;
  std::set<std::string> suppressed_;
  std::map<std::string, uint64_t> gaps_;
  size_t launches_ = 0;
};

}  // namespace warpglass::check
