#include "capture/summary.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "capture/recording.h"

namespace warpglass {
namespace {

constexpr uint64_t kSummaryFormat = 1;

using Counts = std::map<std::string, uint64_t>;

template <class Summary, class Visit>
void visit_summary(Summary& summary, const Visit& visit) {
  visit("unfinished", summary.unfinished_processes);
  visit("seen", summary.seen);
  visit("checks", summary.checks);
  visit("skipped", summary.skipped);
  visit("failed", summary.failed);
  visit("touched_bytes", summary.touched_bytes);
  visit("stored_bytes", summary.stored_bytes);
  visit("milliseconds", summary.milliseconds);
  visit("faults", summary.faults);
  visit("problems", summary.problems);
  visit("hints", summary.hints);
}

// The summary of a format 1 capture lacks these.
template <class Summary, class Visit>
void visit_other_work(Summary& summary, const Visit& visit) {
  visit("copies", summary.copies);
  visit("memsets", summary.memsets);
  visit("omitted", summary.omitted);
}

void add_to(uint64_t& total, const Json& json) { total += json.get<uint64_t>(); }

void add_to(Counts& totals, const Json& json) {
  for (const auto& item : json.items()) add_to(totals[item.key()], item.value());
}

void add_to(std::vector<std::string>& lines, const Json& json) {
  for (const std::string line : json) {
    if (std::find(lines.begin(), lines.end(), line) == lines.end()) lines.push_back(line);
  }
}

const char* why_empty(const CaptureSummary& summary) {
  if (summary.processes == 0) return "no process of the command started CUDA";
  if (!summary.problems.empty() || summary.failed > 0) return "see the reasons above";
  if (summary.seen == 0) return "the program started CUDA, but launched no kernel";
  return "no launch passed the filters";
}

}  // namespace

std::string size_in_words(uint64_t bytes) {
  if (bytes < 1 << 20) return fmt::format("{:.1f} KiB", bytes / 0x1p10);
  return bytes < 1 << 30 ? fmt::format("{:.1f} MiB", bytes / 0x1p20) : fmt::format("{:.2f} GiB", bytes / 0x1p30);
}

uint64_t CaptureSummary::saved() const {
  uint64_t total = 0;
  for (const auto& [check, count] : checks) total += count;
  return total;
}

uint64_t CaptureSummary::matched() const {
  uint64_t total = 0;
  for (const auto& [check, count] : checks) total += is_match(check) ? count : 0;
  return total;
}

void write_summary(const Path& process_folder, const CaptureSummary& summary) {
  Json json = {{"summary", kSummaryFormat}};
  const auto write = [&](const char* key, const auto& member) { json[key] = member; };
  visit_summary(summary, write);
  visit_other_work(summary, write);
  if (!summary.lean.empty()) json["lean"] = summary.lean;
  write_file(process_folder / kCaptureSummaryName, dump_json(json));
}

Path graph_file(const Path& process_folder, uint64_t number) {
  return process_folder / fmt::format("graph-{}.dot", number);
}

std::vector<Path> process_folders(const Path& capture_folder) {
  std::map<int64_t, Path> by_number;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(capture_folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kProcessFolderPrefix) || !entry.is_directory(ignored)) continue;
    if (const auto number = parse_integer(name.substr(kProcessFolderPrefix.size()))) by_number[*number] = entry.path();
  }
  std::vector<Path> folders;
  folders.reserve(by_number.size());
  for (const auto& [number, folder] : by_number) folders.push_back(folder);
  return folders;
}

CaptureSummary read_summaries(const Path& capture_folder) {
  CaptureSummary total;
  for (const Path& folder : process_folders(capture_folder)) {
    ++total.processes;
    try {
      const Json json = parse_json(read_text_file(folder / kCaptureSummaryName), folder / kCaptureSummaryName);
      const auto add = [&](const char* key, auto& member) { add_to(member, json.at(key)); };
      visit_summary(total, add);
      if (json.contains("omitted")) visit_other_work(total, add);
      if (json.contains("lean")) add("lean", total.lean);
    } catch (const std::exception& error) {
      total.problems.push_back(fmt::format("the counts of one process are lost: {}", error.what()));
    }
  }
  return total;
}

std::string describe_capture(const CaptureSummary& summary, const Path& folder) {
  std::string text = fmt::format("Launches: {} seen, {} saved, {} match the GPU", with_commas(summary.seen),
                                 with_commas(summary.saved()), with_commas(summary.matched()));
  text += summary.processes > 1 ? fmt::format(", in {} processes\n", summary.processes) : "\n";
  for (const auto& [check, count] : summary.checks)
    text += fmt::format("{:>10}  saved: {}\n", with_commas(count), check);
  for (const auto& [reason, count] : summary.skipped)
    text += fmt::format("{:>10}  skipped: {}\n", with_commas(count), printable(reason));
  if (!summary.lean.empty()) text += "The capture is lean:\n";
  for (const auto& [what, count] : summary.lean)
    text += fmt::format("{:>10}  {}\n", with_commas(count), printable(what));
  if (summary.copies + summary.memsets > 0)
    text +=
        fmt::format("Copies: {} saved. Memsets: {} saved\n", with_commas(summary.copies), with_commas(summary.memsets));
  if (!summary.omitted.empty()) text += "Also seen, and not in the capture:\n";
  for (const auto& [what, count] : summary.omitted)
    text += fmt::format("{:>10}  {}\n", with_commas(count), printable(what));
  for (const auto* const lines : {&summary.faults, &summary.problems, &summary.hints}) {
    for (const std::string& line : *lines) text += printable(line) + "\n";
  }
  if (summary.unfinished_processes > 0)
    text += "A process ended abruptly: its saved launches are whole, but it may have made more than are counted.\n";
  const char* const missing = summary.copies + summary.memsets > 0 ? "No launch" : "Nothing";
  if (summary.is_empty()) return text + fmt::format("{} was captured: {}.\n", missing, why_empty(summary));
  return text + fmt::format("Wrote {} to {} for {} of memory touched, in {:.1f} s\n",
                            size_in_words(summary.stored_bytes), printable(folder.string()),
                            size_in_words(summary.touched_bytes), summary.milliseconds / 1e3);
}

}  // namespace warpglass
