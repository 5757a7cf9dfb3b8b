#include "report/placement.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/run_energy.h"

namespace warpglass {

std::vector<Placement> placements_of(const RunResult& run) {
  std::vector<Placement> placements;
  for (const KernelResult& kernel : run.kernels) {
    if (!kernel.timing) continue;
    const double in_turn = placements.empty() ? 0 : placements.back().end_ns() + run.gpu.launch.gap;
    placements.push_back({kernel.start_ns.value_or(in_turn), kernel.timing->nanoseconds, &kernel});
  }
  for (const TransferResult& transfer : run.transfers)
    placements.push_back({transfer.start_ns, transfer.nanoseconds, nullptr, &transfer});
  const double origin = placements.empty() ? 0 : by_start(placements).front().start_ns;
  for (Placement& placement : placements) placement.start_ns -= origin;
  return placements;
}

std::vector<Placement> by_start(std::vector<Placement> placements) {
  std::stable_sort(placements.begin(), placements.end(),
                   [](const Placement& a, const Placement& b) { return a.start_ns < b.start_ns; });
  return placements;
}

std::vector<std::string> notes_on_total(const RunResult& run) {
  std::vector<std::string> notes = {"The total is GPU time; it leaves out waiting for a slow host."};
  if (run.unfinished != 0)
    notes.push_back(
        fmt::format("The run was interrupted; {} of its launches, copies and memsets are missing.", run.unfinished));
  if (const auto estimated = std::ranges::count_if(
          run.kernels, [](const KernelResult& kernel) { return kernel.reused_from.has_value(); })) {
    notes.push_back(
        fmt::format("{} of {} launches are estimated from samples; --no-reuse times them all. The interval leaves out "
                    "the model's own error.",
                    with_commas(estimated), with_commas(run.kernels.size())));
  }
  if (run.cold) notes.emplace_back("With --cold, each node runs alone, so nothing overlaps.");
  if (std::ranges::any_of(run.kernels, &KernelResult::is_steered_by_clock))
    notes.emplace_back("Some kernels' paths depend on clock(); the length of their waits may be far off.");
  std::ranges::move(notes_on_energy(run), std::back_inserter(notes));
  notes.insert(notes.end(), run.notes.begin(), run.notes.end());
  return notes;
}

std::string direction_of(const Node& transfer) {
  if (transfer.transfers.empty()) return "device";
  const auto side = [](const Surface& surface) -> std::string {
    return surface.memory == MemoryKind::device ? "device" : "host";
  };
  const Transfer& first = transfer.transfers.front();
  return first.source ? side(*first.source) + "_to_" + side(first.destination) : side(first.destination);
}

}  // namespace warpglass
