#include "base/json.h"
#include "launch/capture_file.h"

namespace warpglass {
namespace {

void add_counts(const JsonFields& summary, const char* key, const std::string& prefix, Omissions& omissions) {
  if (!summary.has(key)) return;
  const JsonFields counts(summary.at(key), summary.source());
  for (const auto& item : summary.at(key).items())
    omissions[prefix + item.key()] += counts.count(item.key().c_str(), INT64_MAX);
}

Omissions omissions_in(const JsonFields& summary) {
  Omissions omissions;
  add_counts(summary, "skipped", "launches skipped: ", omissions);
  add_counts(summary, "omitted", "", omissions);
  for (const Json& item : summary.list("problems")) {
    if (!item.is_string()) summary.reject("problems", "a list of sentences");
    const std::string problem = item;
    if (!problem.starts_with(kUncapturedGraphProblem)) {
      ++omissions["problems while capturing: " + problem];
    } else if (!summary.has("omitted")) {  // the summary of a format 1 capture names the reason, but has no count
      ++omissions["or more graph launches that ran uncaptured: " + problem.substr(kUncapturedGraphProblem.size())];
    }
  }
  if (summary.has("unfinished") && summary.count("unfinished") > 0)
    omissions["processes that ended abruptly, and may have done more than is counted"] = 1;
  std::erase_if(omissions, [](const auto& entry) { return entry.second == 0; });
  return omissions;
}

}  // namespace

Omissions read_omissions(const Path& process_folder) {
  const Path file = process_folder / kCaptureSummaryName;
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return {};
  try {
    const Json json = parse_json(read_text_file(file), file);
    return omissions_in(JsonFields(json, file));
  } catch (const InputError& error) {
    return {{fmt::format("processes whose counts of skipped work are lost: {}", error.what()), 1}};
  }
}

}  // namespace warpglass
