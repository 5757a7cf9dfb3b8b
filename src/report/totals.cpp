#include <algorithm>
#include <set>

#include "report/run_energy.h"

namespace warpglass {
namespace {

// See Total::nanoseconds. The placements are in order of their starts.
std::vector<double> shares_of_time(const std::vector<Placement>& placements) {
  std::vector<double> shares(placements.size());
  std::set<std::pair<double, size_t>> running;  // by their ends
  double now = 0;
  const auto pass_to = [&](double time) {
    for (const auto& [end, node] : running) shares[node] += (time - now) / static_cast<double>(running.size());
    now = time;
  };
  for (size_t next = 0; next < placements.size() || !running.empty();) {
    if (!running.empty() && (next == placements.size() || running.begin()->first <= placements[next].start_ns)) {
      pass_to(running.begin()->first);
      running.erase(running.begin());
      continue;
    }
    if (running.empty()) shares[next] += placements[next].start_ns - now;
    pass_to(placements[next].start_ns);
    running.emplace(placements[next].end_ns(), next);
    ++next;
  }
  return shares;
}

// In order of first appearance.
template <class NameOf>
std::vector<Total> totals_by(const RunResult& run, const NameOf& name_of) {
  std::vector<Total> totals;
  std::map<std::string, size_t> positions;
  const auto total_of = [&](const Placement& node) -> Total& {
    const auto [position, is_new] = positions.try_emplace(name_of(node), totals.size());
    if (is_new) totals.push_back({position->first});
    return totals[position->second];
  };
  const std::vector<Placement> placements = by_start(placements_of(run));
  const std::vector<double> shares = shares_of_time(placements);
  for (size_t i = 0; i < placements.size(); ++i) {
    const Placement& node = placements[i];
    Total& total = total_of(node);
    total.nanoseconds += shares[i];
    total.joules += board_energy(dynamic_energy(activity_of(node), run.gpu), shares[i], run.gpu).total();
    ++(node.kernel != nullptr ? total.kernels : total.transfers);
    (node.kernel != nullptr ? total.kernel_nanoseconds : total.transfer_nanoseconds) += node.nanoseconds;
    if (node.kernel != nullptr) total.cycles += node.kernel->timing->cycles;
  }
  for (const KernelResult& kernel : run.kernels) {
    if (!kernel.timing) ++total_of({.kernel = &kernel}).failed;
  }
  for (Total& total : totals) total.unfinished = run.unfinished;
  return totals;
}

std::vector<Total> unless_unnamed(std::vector<Total> totals) {
  if (totals.size() == 1 && totals[0].tag.empty()) totals.clear();
  return totals;
}

std::vector<Total> longest_first(std::vector<Total> totals) {
  std::ranges::stable_sort(totals, std::greater(), &Total::nanoseconds);
  return totals;
}

}  // namespace

Total run_total(const RunResult& run) {
  const std::vector<Total> totals = totals_by(run, [](const Placement&) { return ""; });
  return totals.empty() ? Total{.unfinished = run.unfinished} : totals[0];
}

std::vector<Total> totals_by_tag(const RunResult& run) {
  return unless_unnamed(totals_by(run, [](const Placement& node) { return node.tag(); }));
}

std::vector<Total> totals_by_renamed_tag(const RunResult& run,
                                         const std::function<std::string(const std::string&)>& rename) {
  return longest_first(totals_by(run, [&](const Placement& node) { return rename(node.tag()); }));
}

std::vector<Total> totals_by_operator(const RunResult& run) {
  return longest_first(unless_unnamed(totals_by(run, [](const Placement& node) { return node.torch_operator(); })));
}

std::vector<Total> totals_by_kernel(const RunResult& run) {
  return longest_first(
      totals_by(run, [](const Placement& node) { return node.kernel != nullptr ? node.kernel->header.kernel : ""; }));
}

}  // namespace warpglass
