#include "inject/capture/graph_copy.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "capture/graph_order.h"

namespace warpglass::inject {
namespace {

constexpr const char* kReadGraph = "read a graph";

std::vector<CUgraphNode> nodes_of(CUgraph graph) {
  size_t count = 0;
  check(driver().cuGraphGetNodes(graph, nullptr, &count), kReadGraph);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) check(driver().cuGraphGetNodes(graph, nodes.data(), &count), kReadGraph);
  return nodes;
}

std::map<CUgraphNode, size_t> positions_of(const std::vector<CUgraphNode>& nodes) {
  std::map<CUgraphNode, size_t> positions;
  for (size_t position = 0; position < nodes.size(); ++position) positions[nodes[position]] = position;
  return positions;
}

// By positions in the list of nodes.
struct NodeEdges {
  std::vector<std::pair<size_t, size_t>> pairs;
  std::vector<std::vector<StepEdge>> into;
  std::vector<bool> is_leaf;
};

NodeEdges edges_of(CUgraph graph, const std::vector<CUgraphNode>& nodes) {
  size_t count = 0;
  check(driver().cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count), kReadGraph);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0) check(driver().cuGraphGetEdges_v2(graph, from.data(), to.data(), kinds.data(), &count), kReadGraph);
  const std::map<CUgraphNode, size_t> positions = positions_of(nodes);
  NodeEdges edges = {{}, std::vector<std::vector<StepEdge>>(nodes.size()), std::vector<bool>(nodes.size(), true)};
  for (size_t i = 0; i < count; ++i) {
    const auto [earlier, later] = edges.pairs.emplace_back(positions.at(from[i]), positions.at(to[i]));
    edges.into[later].push_back({earlier, kinds[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_DEFAULT});
    edges.is_leaf[earlier] = false;
  }
  return edges;
}

OwnGraph clone_of(CUgraph graph) {
  CUgraph clone = nullptr;
  check(driver().cuGraphClone(&clone, graph), "copy a graph, as when it has memory or conditional nodes");
  return OwnGraph(clone);
}

CUgraphNode twin_in(const OwnGraph& clone, CUgraphNode node) {
  CUgraphNode twin = nullptr;
  check(driver().cuGraphNodeFindInClone(&twin, node, clone.get()), kReadGraph);
  return twin;
}

}  // namespace

OwnExecutable instantiate(CUgraph graph) {
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, graph, 0), "instantiate a graph");
  return OwnExecutable(executable);
}

GraphCopy::GraphCopy(CUgraph original, const NodeMarks& marks) : original_positions_(positions_of(nodes_of(original))) {
  copy(original, marks);
}

void GraphCopy::copy(CUgraph graph, const NodeMarks& marks) {
  steps_.clear();
  copied_nodes_.clear();
  obstacle_.clear();
  try {
    graph_ = clone_of(graph);
    std::map<CUgraphNode, CUgraphNode> sources;
    for (CUgraphNode node : nodes_of(graph)) sources[copied_nodes_.emplace_back(twin_in(graph_, node))] = node;
    add_steps(graph_.get(), marks, {});
    for (Step& step : steps_) {
      if (sources.contains(step.node)) step.marks = marks.of(sources[step.node]);
    }
  } catch (const KernelError& error) {
    obstacle_ = error.what();
  }
}

std::vector<StepEdge> GraphCopy::add_steps(CUgraph graph, const NodeMarks& marks, const std::vector<StepEdge>& entry) {
  const std::vector<CUgraphNode> nodes = nodes_of(graph);
  const NodeEdges edges = edges_of(graph, nodes);
  std::vector<std::vector<StepEdge>> exits(nodes.size());  // a child graph may have several
  std::vector<StepEdge> leaves;
  for (const size_t position : dependency_order(nodes.size(), edges.pairs)) {
    std::vector<StepEdge> after = edges.into[position].empty() ? entry : std::vector<StepEdge>();
    for (const StepEdge& edge : edges.into[position]) {
      for (const StepEdge& exit : exits[edge.from]) after.push_back({exit.from, edge.programmatic});
    }
    CUgraphNode node = nodes[position];
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = nullptr;
    check(driver().cuGraphNodeGetType(node, &type), kReadGraph);
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) check(driver().cuGraphChildGraphNodeGetGraph(node, &child), kReadGraph);
    if (child != nullptr && !nodes_of(child).empty()) {
      exits[position] = add_steps(child, marks, after);
    } else {
      exits[position] = {{steps_.size()}};
      steps_.push_back({graph, node, type, true, marks.of(node), std::move(after)});
    }
    if (edges.is_leaf[position]) leaves.insert(leaves.end(), exits[position].begin(), exits[position].end());
  }
  return leaves;
}

void GraphCopy::update(CUgraph replacement, const NodeMarks& marks) {
  // An update leaves disabled nodes disabled.
  std::vector<CUgraphNode> disabled;
  for (const auto& [original, position] : original_positions_) {
    const Step* const step = step_of(original);
    if (step != nullptr && !step->enabled) disabled.push_back(original);
  }
  const bool was_lost = !obstacle_.empty();
  copy(replacement, marks);
  for (CUgraphNode original : disabled) enable(original, false);
  if (was_lost && obstacle_.empty()) lose_track();
}

GraphCopy::Step* GraphCopy::step_of(CUgraphNode original) {
  const auto position = original_positions_.find(original);
  if (position == original_positions_.end() || position->second >= copied_nodes_.size()) return nullptr;
  CUgraphNode node = copied_nodes_[position->second];
  const auto step = std::find_if(steps_.begin(), steps_.end(), [&](const Step& other) { return other.node == node; });
  return step != steps_.end() ? &*step : nullptr;
}

void GraphCopy::change(CUgraphNode original, const std::function<CUresult(CUgraphNode)>& apply) {
  const Step* const step = step_of(original);
  if (step == nullptr || apply(step->node) != CUDA_SUCCESS) lose_track();
}

void GraphCopy::enable(CUgraphNode original, bool enabled) {
  Step* const step = step_of(original);
  if (step == nullptr) return lose_track();
  step->enabled = enabled;
}

void GraphCopy::lose_track() {
  if (obstacle_.empty()) obstacle_ = "the program changed the graph in a way that cannot be followed";
}

// Any path between two steps runs through the steps between them, so cutting the others away loses no dependency.
OwnExecutable GraphCopy::instantiate_part(size_t first, size_t end) const {
  const OwnGraph part = clone_of(steps_[first].owner);
  std::set<CUgraphNode> kept;
  std::vector<CUgraphNode> disabled;
  for (size_t index = first; index < end; ++index) {
    CUgraphNode twin = twin_in(part, steps_[index].node);
    kept.insert(twin);
    if (!steps_[index].enabled) disabled.push_back(twin);
  }
  for (CUgraphNode node : nodes_of(part.get())) {
    if (!kept.contains(node)) check(driver().cuGraphDestroyNode(node), "cut a graph");
  }
  OwnExecutable executable = instantiate(part.get());
  for (CUgraphNode node : disabled) check(driver().cuGraphNodeSetEnabled(executable.get(), node, 0), "cut a graph");
  return executable;
}

void GraphCopy::run(size_t first, size_t end, CUstream stream, bool& launched) const {
  while (first < end) {
    size_t part_end = first;
    while (part_end < end && steps_[part_end].owner == steps_[first].owner) ++part_end;
    const OwnExecutable part = instantiate_part(first, part_end);
    check(driver().cuGraphLaunch(part.get(), stream), "launch part of a graph");
    launched = true;
    check(driver().cuStreamSynchronize(stream), "run part of a graph");
    first = part_end;
  }
}

}  // namespace warpglass::inject
