#include "run/advice/experiment.h"

#include <fmt/ranges.h>

#include <set>

namespace warpglass::advice {

decltype(Experiment::edit) editing(const KernelProfile& kernel, const Sites& sites, BlockEditors editors) {
  return [chosen = kernel.mask_of(sites), editors = std::move(editors)](const TraceEditor& editor) {
    return editor.edit_steps([&](uint64_t block) -> StepEditor {
      return [&chosen, edit = editors(block)](const Step& step, WarpRecorder& out) {
        return chosen[step.index] ? edit(step, out) : step.copy(out);
      };
    });
  };
}

std::vector<Sites> groups_to_try(const Sites& sites, const Weight& weight) {
  constexpr double kDominantShare = 0.75;
  constexpr size_t kMostLines = 2;
  std::vector<Sites> groups = by_line(sites, weight);
  groups.resize(std::min(groups.size(), kMostLines));
  if (groups.size() > 1 && total(groups[0], weight) < kDominantShare * total(sites, weight))
    groups.insert(groups.begin(), sites);
  return groups;
}

std::string other_lines(const Sites& sites, const Site& named) {
  constexpr size_t kMostNamed = 6;
  std::set<std::pair<std::string, uint32_t>> places;
  for (const Site* site : sites) {
    if (site->place.line != 0 && !site->shares_line_with(named)) places.emplace(site->place.file, site->place.line);
  }
  if (places.empty()) return "";
  if (places.size() > kMostNamed) return fmt::format(" The time counts on the same at {} other lines.", places.size());
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const auto& [file, line] : places)
    names.push_back(file == named.place.file ? std::to_string(line)
                                             : fmt::format("{}:{}", Path(file).filename().string(), line));
  return fmt::format(" The time counts on the same at line{} {}.", names.size() == 1 ? "" : "s",
                     fmt::join(names, ", "));
}

}  // namespace warpglass::advice
