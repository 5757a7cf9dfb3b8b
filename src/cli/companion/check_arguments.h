#pragma once

#include "check/check_report.h"
#include "cli/command.h"

namespace warpglass::cli {

// What `check` and `run --check` share.
struct CheckArguments {
  void declare(Arguments& arguments) {
    arguments.number("--blocks", most_blocks, 1, INT64_MAX, "Check only this many blocks of each launch");
    arguments.repeated_option("--suppress", "KERNEL[@FILE:LINE]", suppressions,
                              "Leave out the findings of a kernel, or those at one of its lines");
    arguments.option("--suppressions", "FILE", suppressions_file, "The same from a file, one a line");
    arguments.flag("--all-warnings", shows_all_warnings, "Show more than the first three warnings of each kernel");
  }

  bool are_given() const {
    return most_blocks != INT64_MAX || !suppressions.empty() || !suppressions_file.empty() || shows_all_warnings;
  }

  check::CheckReport empty_report() const {
    std::vector<check::Suppression> all;
    if (!suppressions_file.empty()) all = check::read_suppressions(suppressions_file);
    for (const std::string& text : suppressions) all.emplace_back(text);
    return check::CheckReport(std::move(all), shows_all_warnings);
  }

  int64_t most_blocks = INT64_MAX;
  std::vector<std::string> suppressions;
  std::string suppressions_file;
  bool shows_all_warnings = false;
};

inline ExitStatus present(const check::CheckReport& report, std::optional<AtomicFile>& json_file, std::FILE* stream) {
  const check::CheckSummary summary = report.summary();
  std::fputs(summary.text.c_str(), stream);
  if (json_file) {
    json_file->write(summary.json);
    json_file->commit();
  }
  return report.has_errors() ? ExitStatus::kernel_failed : ExitStatus::done;
}

}  // namespace warpglass::cli
