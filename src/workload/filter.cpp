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

LaunchFilter::LaunchFilter(const std::string& text) {
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) continue;
    const size_t dash = item.find('-');
    const std::optional<int64_t> first = parse_integer(item.substr(0, dash));
    const std::optional<int64_t> last = dash == std::string_view::npos ? first
                                        : dash + 1 == item.size()      ? INT64_MAX
                                                                       : parse_integer(item.substr(dash + 1));
    if (first && last) {
      if (*last < *first) throw InputError("--kernels: the range {} runs backward", item);
      ranges_.emplace_back(*first, *last);
    } else if (item.starts_with("tag:")) {
      tags_.emplace_back(item.substr(4));
    } else {
      names_.emplace_back(item);
    }
  }
}

bool LaunchFilter::takes_index(size_t index) const {
  return takes_all() || std::any_of(ranges_.begin(), ranges_.end(),
                                    [&](const auto& range) { return range.first <= index && index <= range.second; });
}

bool LaunchFilter::takes_header(const LaunchHeader& header) const {
  const auto by_name = [&](const std::string& pattern) { return matches_kernel_name(pattern, header.kernel); };
  return std::any_of(names_.begin(), names_.end(), by_name) || takes_tag(header.tag);
}

bool LaunchFilter::takes_tag(const std::string& tag) const {
  return std::any_of(tags_.begin(), tags_.end(), [&](const std::string& pattern) {
    return pattern == tag || matches_glob(pattern, tag) || matches_glob(pattern + ".*", tag);
  });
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
