#include "run/sampling/strata.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "gpu/occupancy.h"
#include "model/frontend/routes.h"
#include "run/sampling/recent_lines.h"
#include "workload/segments.h"

namespace warpglass {
namespace {

constexpr double kLargestRatioInClass = 1.25;
constexpr double kLargestRatioOfEqualSizes = 1.01;
constexpr double kRatioBetweenSamples = 1.05;
constexpr double kWarmthSteps = 4;
constexpr double kFreeLeadIn = 500'000;  // in the units of NodeWork::size()

using Key = std::vector<uint64_t>;

// Gives each distinct key a number, from 0.
class Numbering {
 public:
  size_t of(Key key) { return numbers_.try_emplace(std::move(key), numbers_.size()).first->second; }
  size_t count() const { return numbers_.size(); }

 private:
  std::map<Key, size_t> numbers_;
};

// A class has one kernel, and work near that of its first member.
class NodeClasses {
 public:
  explicit NodeClasses(const GpuConfig& gpu) : gpu_(gpu) {}

  size_t of(const Node& node, const NodeWork& own) {
    if (!own.is_known) return count_++;
    const LaunchShape& shape = own.header.shape;
    const uint64_t executor =
        node.kind == NodeKind::launch ? 0 : 1 + static_cast<int>(executor_of(node.transfers, gpu_));
    std::vector<Leader>& leaders = leaders_[{
        own.work.code, executor, shape.block.count(), shape.blocks_per_cluster(), shape.registers, shape.shared_bytes(),
        shape.shared_carveout_percent.value_or(UINT32_MAX), own.header.sms, own.header.host_memory.size()}];
    const uint64_t sms = own.header.sms != 0 ? own.header.sms : *gpu_.chip.sms;
    const Measures measures = {own.work.instructions, own.work.requests, own.work.bytes,
                               divide_up(shape.grid.count(), sms), waves_of(own.header)};
    const auto is_near = [](uint64_t a, uint64_t b) {
      return static_cast<double>(std::max(a, b)) <= kLargestRatioInClass * static_cast<double>(std::min(a, b));
    };
    for (const Leader& leader : leaders) {
      if (std::ranges::equal(leader.measures, measures, is_near)) return leader.number;
    }
    return leaders.emplace_back(Leader{measures, count_++}).number;
  }

 private:
  using Measures = std::array<uint64_t, 5>;

  struct Leader {
    Measures measures;
    size_t number;
  };

  // 0 for a launch that does not fit, which fails when it is timed.
  uint64_t waves_of(const LaunchHeader& header) const {
    return unless_it_fails([&]() -> uint64_t {
      if (header.kernel.empty()) return 0;
      const Occupancy occupancy = header.sms == 0 ? compute_occupancy(gpu_, header.shape)
                                                  : compute_occupancy(share_of(gpu_, header), header.shape);
      return divide_up<uint64_t>(header.shape.clusters(), occupancy.resident_clusters);
    });
  }

  const GpuConfig& gpu_;
  std::map<Key, std::vector<Leader>> leaders_;
  size_t count_ = 0;
};

std::vector<Segment> segments_of(const Workload& workload, const std::vector<NodeWork>& nodes, bool isolates_nodes) {
  std::vector<size_t> starts(nodes.size() + 1);
  std::iota(starts.begin(), starts.end(), 0);
  if (!isolates_nodes) starts = segment_starts(workload);
  std::vector<Segment> segments;
  for (size_t index = 0; index + 1 < starts.size(); ++index) {
    Segment& segment =
        segments.emplace_back(Segment{.first = starts[index], .end = starts[index + 1], .lead_in = index});
    for (size_t position = segment.first; position < segment.end; ++position) {
      segment.size += nodes[position].size();
      segment.bytes += nodes[position].work.bytes;
    }
  }
  return segments;
}

// Time may rise in steps, which a line through the two ends would hide.
void span_sizes(Strata& strata) {
  std::vector<std::map<double, Segment*>> by_size(strata.members.size());
  for (Segment& segment : strata.segments) by_size[segment.stratum].try_emplace(segment.size, &segment);
  for (const std::map<double, Segment*>& sizes : by_size) {
    if (sizes.rbegin()->first <= kLargestRatioOfEqualSizes * sizes.begin()->first) continue;
    double next = 0;
    for (const auto& [size, segment] : sizes) {
      segment->must_be_sample = size >= next || size == sizes.rbegin()->first;
      if (segment->must_be_sample) next = kRatioBetweenSamples * size;
    }
  }
}

// A lead-in may cost as much as the members that the sample stands for, and need not do more than fill L2. A dependent
// launch starts beside the one before, so nothing can stand in for that one.
void choose_lead_ins(Strata& strata, const Workload& workload, double l2_bytes) {
  std::vector<Segment>& segments = strata.segments;
  for (size_t index = 0; index < segments.size(); ++index) {
    Segment& segment = segments[index];
    double budget = kFreeLeadIn + segment.size * static_cast<double>(strata.members[segment.stratum] - 1);
    const std::vector<Edge>& edges = workload.nodes[segment.first].after;
    if (strata.members[segment.stratum] > 1 && std::ranges::count(edges, EdgeKind::programmatic, &Edge::kind) != 0)
      budget += segments[index - 1].size;
    for (double bytes = 0; segment.lead_in > 0 && index - segment.lead_in < kLongestLeadIn && bytes < l2_bytes;) {
      const Segment& before = segments[segment.lead_in - 1];
      if ((budget -= before.size) < 0) break;
      bytes += static_cast<double>(before.bytes);
      --segment.lead_in;
    }
  }
}

}  // namespace

Strata stratify(const Workload& workload, const std::vector<NodeWork>& nodes, const GpuConfig& gpu,
                const RunRules& rules) {
  const double l2_bytes = gpu.l2.size * (1 << 20);
  const std::vector<LaunchPath> paths = paths_of(workload, gpu);
  Strata strata = {segments_of(workload, nodes, rules.isolates_nodes)};
  NodeClasses node_classes(gpu);
  Numbering segment_classes, numbers;
  RecentLines recent(l2_bytes);
  std::set<uint64_t> known_code;
  uint64_t class_before = UINT64_MAX;
  for (Segment& segment : strata.segments) {
    Key content;
    double warm_bytes = 0;
    bool has_new_code = false;
    for (size_t position = segment.first; position < segment.end; ++position) {
      const Node& node = workload.nodes[position];
      content.push_back(node_classes.of(node, nodes[position]));
      warm_bytes += recent.add(nodes[position].work);
      has_new_code |= known_code.insert(nodes[position].work.code).second;
      if (rules.isolates_nodes) continue;
      content.insert(content.end(), {static_cast<uint64_t>(paths[position].route), node.after.size()});
      for (const Edge& edge : node.after)
        content.insert(content.end(),
                       {edge.from >= segment.first ? position - edge.from : 0, static_cast<uint64_t>(edge.kind)});
    }
    const uint64_t own_class = segment_classes.of(std::move(content));
    const auto bytes = static_cast<double>(segment.bytes);
    const uint64_t warmth = std::lround(kWarmthSteps * warm_bytes / std::max(bytes, 1.0));
    // One that sweeps L2 takes so long that fetching its code hardly shows.
    const bool starts_cold = has_new_code && bytes < l2_bytes / 2;
    segment.stratum = numbers.of(rules.flushes_l2 ? Key{own_class} : Key{own_class, class_before, warmth, starts_cold});
    class_before = own_class;
    strata.members.resize(numbers.count());
    ++strata.members[segment.stratum];
  }
  span_sizes(strata);
  if (!rules.flushes_l2) choose_lead_ins(strata, workload, l2_bytes);
  return strata;
}

}  // namespace warpglass
