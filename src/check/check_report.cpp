#include "check/check_report.h"

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "base/wording.h"
#include "report/text_report.h"

namespace warpglass::check {
namespace {

constexpr int kFindingsFormat = 1;
constexpr size_t kShownWarningsOfKernel = 3;

// Kernels of one name may differ, as Triton's do, so the instructions' text counts too.
std::string identity_of(const Finding& finding) {
  std::set<std::string> instructions;
  for (const FoundAccess& access : finding.accesses)
    instructions.insert(fmt::format("{} {}", access.offset, access.instruction));
  std::string identity = fmt::format("{} {} {}", finding.kernel, static_cast<int>(finding.severity),
                                     finding.accesses.size() == 2 ? "" : finding.message);
  for (const std::string& instruction : instructions) identity += '\n' + instruction;
  return identity;
}

std::string describe(const Finding& finding) {
  std::string text =
      fmt::format("{}: {}\n", finding.severity == Severity::error ? "error" : "warning", finding.message);
  const auto row = [&](const char* label, const std::string& value) {
    text += fmt::format("    {:<9}{}\n", label, value);
  };
  row("kernel",
      fmt::format("{}, launch {}{}", short_kernel_name(finding.kernel), finding.first_launch,
                  finding.launches > 1 ? fmt::format(" and {} more", with_commas(finding.launches - 1)) : ""));
  for (const FoundAccess& access : finding.accesses) {
    const std::string source =
        access.line != 0 ? fmt::format("{}:{}, ", printable(Path(access.file).filename().string()), access.line) : "";
    row(access.writes ? "write" : "read", fmt::format("{}0x{:04x} `{}`, block {}, warp {}", source, access.offset,
                                                      printable(access.instruction), access.block, access.warp));
  }
  if (const auto& location = finding.location)
    row("address", fmt::format("{:#x} of {} memory{}", location->address, location->space,
                               location->block ? fmt::format(" in block {}", *location->block) : ""));
  if (finding.accesses.empty()) return text + '\n';
  row("missing", finding.missing);
  row("seen", counted(finding.count, "time", "times"));
  return text + '\n';
}

}  // namespace

void CheckReport::add(size_t launch, LaunchFindings found) {
  ++launches_;
  for (const std::string& gap : found.gaps) ++gaps_[gap];
  for (Finding& finding : found.findings) {
    const std::string identity = identity_of(finding);
    if (std::ranges::any_of(suppressions_, [&](const Suppression& one) { return one.covers(finding); })) {
      suppressed_.insert(identity);
    } else if (const auto [known, is_new] = positions_.try_emplace(identity, findings_.size()); is_new) {
      finding.first_launch = launch;
      findings_.push_back(std::move(finding));
    } else {
      findings_[known->second].count += finding.count;
      ++findings_[known->second].launches;
    }
  }
}

size_t CheckReport::count_of(Severity severity) const {
  return std::ranges::count(findings_, severity, &Finding::severity);
}

std::vector<const Finding*> CheckReport::errors_first() const {
  std::vector<const Finding*> sorted;
  sorted.reserve(findings_.size());
  for (const Finding& finding : findings_) sorted.push_back(&finding);
  std::ranges::stable_sort(sorted, std::greater(), &Finding::severity);
  return sorted;
}

std::string CheckReport::text() const {
  std::string text;
  std::map<std::string, size_t> warnings_by_kernel;
  size_t hidden = 0;
  for (const Finding* const finding : errors_first()) {
    if (finding->severity == Severity::warning && !shows_all_warnings_ &&
        ++warnings_by_kernel[finding->kernel] > kShownWarningsOfKernel) {
      ++hidden;
    } else {
      text += describe(*finding);
    }
  }
  text += fmt::format("Checked {}: {}, {}{}.\n", counted(launches_, "launch", "launches"),
                      counted(count_of(Severity::error), "error", "errors"),
                      counted(count_of(Severity::warning), "warning", "warnings"),
                      suppressed_.empty() ? "" : fmt::format(", {} suppressed", with_commas(suppressed_.size())));
  if (hidden != 0)
    text += fmt::format("--all-warnings shows the {} that {} not shown.\n", with_commas(hidden),
                        hidden == 1 ? "is" : "are");
  if (!gaps_.empty()) text += "Not checked:\n";
  for (const auto& [what, count] : gaps_) text += fmt::format("{:>12} {}\n", with_commas(count), printable(what));
  return text;
}

Json CheckReport::json() const {
  Json json = {{"check", kFindingsFormat},
               {"warpglass", version()},
               {"launches", launches_},
               {"errors", count_of(Severity::error)},
               {"warnings", count_of(Severity::warning)},
               {"suppressed", suppressed_.size()},
               {"not_checked", Json::object()},
               {"findings", Json::array()}};
  for (const auto& [what, count] : gaps_) json["not_checked"][what] = count;
  for (const Finding* const finding : errors_first()) json["findings"].push_back(to_json(*finding));
  return json;
}

}  // namespace warpglass::check
