#pragma once

#include <map>
#include <set>

#include "check/suppression.h"

namespace warpglass::check {

// The findings file, and the same in words.
struct CheckSummary {
  std::string json, text;
};

// The findings of many launches. One that comes again in a later launch of its kernel is only counted.
class CheckReport {
 public:
  // The text has only the first few warnings of each kernel, unless all are asked for.
  explicit CheckReport(std::vector<Suppression> suppressions = {}, bool shows_all_warnings = true)
      : suppressions_(std::move(suppressions)), shows_all_warnings_(shows_all_warnings) {}

  void add(size_t launch, LaunchFindings found);
  bool has_errors() const { return count_of(Severity::error) != 0; }

  // Errors come first.
  CheckSummary summary() const { return {dump_json(json()), text()}; }

 private:
  std::string text() const;
  Json json() const;
  size_t count_of(Severity severity) const;
  std::vector<const Finding*> errors_first() const;

  std::vector<Suppression> suppressions_;
  bool shows_all_warnings_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> positions_;
  std::set<std::string> suppressed_;
  std::map<std::string, uint64_t> gaps_;
  size_t launches_ = 0;
};

}  // namespace warpglass::check
