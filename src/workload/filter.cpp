#include "workload/filter.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_name(const std::string& pattern, const std::string& name) {
  return name.find(pattern) != std::string::npos || matches_glob(pattern, name);
}

// Of several edges from one stream, the latest implies the others.
std::vector<Edge> latest_of_each_stream(const std::vector<Edge>& edges, const std::vector<Node>& nodes) {
  std::map<uint64_t, Edge> by_stream;
  for (const Edge& edge : edges) {
    Edge& known = by_stream.try_emplace(nodes[edge.from].stream, edge).first->second;
    if (edge.from > known.from || (edge.from == known.from && known.kind == EdgeKind::programmatic)) known = edge;
  }
  std::vector<Edge> latest;
  latest.reserve(by_stream.size());
  for (const auto& [stream, edge] : by_stream) latest.push_back(edge);
  return latest;
}

}  // namespace

bool matches_kernel_name(const std::string& pattern, const std::string& mangled) {
  return matches_name(pattern, mangled) || matches_name(pattern, demangle(mangled));
}

std::optional<IndexRange> parse_range(std::string_view text) {
  const size_t dash = text.find('-');
  const std::optional<int64_t> first = parse_integer(trim(text.substr(0, dash)));
  if (!first || *first < 0) return std::nullopt;
  if (dash == std::string_view::npos) return IndexRange(*first, *first);
  const std::string_view end = trim(text.substr(dash + 1));
  if (end.empty()) return IndexRange(*first, UINT64_MAX);
  const std::optional<int64_t> last = parse_integer(end);
  if (!last) return std::nullopt;
  return *last < 0 ? IndexRange(1, 0) : IndexRange(*first, *last);
}

std::vector<IndexRange> parse_ranges_from_one(std::string_view text, std::string_view source) {
  std::vector<IndexRange> ranges;
  for (const std::string_view item : split(text, ',')) {
    const std::optional<IndexRange> range = parse_range(item);
    if (!range || range->first < 1 || range->second < range->first)
      throw InputError("{}: '{}' is not a number from 1 on, or a range such as 3-9 or 12-", source, printable(item));
    ranges.push_back(*range);
  }
  return ranges;
}

LaunchFilter::LaunchFilter(const std::string& text) {
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) continue;
    if (const std::optional<IndexRange> range = parse_range(item)) {
      if (range->second < range->first) throw InputError("--kernels: the range {} runs backward", item);
      ranges_.push_back(*range);
    } else if (item.starts_with("tag:")) {
      tags_.emplace_back(item.substr(4));
    } else {
      names_.emplace_back(item);
    }
  }
}

LaunchFilter LaunchFilter::of_numbers_from_one(std::string_view text) {
  LaunchFilter filter("");
  for (const auto& [first, last] : parse_ranges_from_one(text, "--launches"))
    filter.ranges_.emplace_back(first - 1, last == UINT64_MAX ? last : last - 1);
  return filter;
}

LaunchFilter LaunchFilter::of_name_parts(const std::vector<std::string>& parts) {
  LaunchFilter filter("");
  for (const std::string& part : parts) {
    std::string glob = "*";
    for (const char letter : part) glob.append(letter == '\\' ? 2 : 1, letter);  // here it escapes nothing
    filter.names_.insert(filter.names_.end(), {part, glob + '*'});
  }
  return filter;
}

bool LaunchFilter::takes(uint64_t index, const std::string& kernel, const std::string& tag) const {
  return takes_index(index) || takes_name(kernel) || takes_tag(tag);
}

uint64_t LaunchFilter::last_index() const {
  if (ranges_.empty() || needs_header()) return UINT64_MAX;
  return std::ranges::max(ranges_, {}, &IndexRange::second).second;
}

bool LaunchFilter::takes_index(size_t index) const {
  return takes_all() || std::any_of(ranges_.begin(), ranges_.end(),
                                    [&](const auto& range) { return range.first <= index && index <= range.second; });
}

bool LaunchFilter::takes_name(const std::string& kernel) const {
  return std::ranges::any_of(names_, [&](const std::string& pattern) { return matches_kernel_name(pattern, kernel); });
}

bool LaunchFilter::takes_tag(const std::string& tag) const {
  return std::any_of(tags_.begin(), tags_.end(), [&](const std::string& pattern) {
    return pattern == tag || matches_glob(pattern, tag) || matches_glob(pattern + ".*", tag);
  });
}

InputError no_launch_matches(const std::string& filter, size_t launches) {
  return InputError("--kernels '{}' matches none of the {} launches; `warpglass dump` lists them", printable(filter),
                    launches);
}

void keep_nodes(Workload& workload, const std::function<bool(const Node&)>& is_kept) {
  std::vector<Node> kept;
  std::vector<std::optional<size_t>> new_position;
  std::vector<std::vector<Edge>> inherited;
  for (Node& node : workload.nodes) {
    std::vector<Edge> edges;
    bool is_bridged = false;
    for (const Edge& edge : node.after) {
      if (const std::optional<size_t> from = new_position[edge.from]) {
        edges.push_back({*from, edge.kind});
        continue;
      }
      is_bridged = true;
      const EdgeKind plain = node.replay != 0 ? EdgeKind::graph : EdgeKind::stream;
      for (const Edge& earlier : inherited[edge.from])
        edges.push_back({earlier.from, edge.kind == EdgeKind::programmatic ? plain : edge.kind});
    }
    node.after = is_bridged ? latest_of_each_stream(edges, kept) : edges;
    const bool keeps = is_kept(node);
    new_position.push_back(keeps ? std::optional(kept.size()) : std::nullopt);
    inherited.push_back(keeps ? std::vector<Edge>() : node.after);
    if (keeps) kept.push_back(std::move(node));
  }
  workload.nodes = std::move(kept);
}

}  // namespace warpglass
