#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "capture/graph_run.h"
#include "inject/capture/node_marks.h"

namespace warpglass::inject {

struct GraphDeleter {
  void operator()(CUgraph graph) const { driver().cuGraphDestroy(graph); }
  void operator()(CUgraphExec executable) const { driver().cuGraphExecDestroy(executable); }
};
using OwnGraph = std::unique_ptr<CUgraph_st, GraphDeleter>;
using OwnExecutable = std::unique_ptr<CUgraphExec_st, GraphDeleter>;

OwnExecutable instantiate(CUgraph graph);

// What an executable graph would do if launched now, in a form that can be run a few nodes at a time. The program may
// destroy its own graph once it is instantiated.
class GraphCopy {
 public:
  // One node; those of a child graph stand in its place.
  struct Step {
    CUgraph owner = nullptr;
    CUgraphNode node = nullptr;
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    bool enabled = true;
    std::vector<Mark> marks;
    std::vector<StepEdge> after;
  };

  GraphCopy(CUgraph original, const NodeMarks& marks);

  // In an order that respects the dependencies.
  const std::vector<Step>& steps() const { return steps_; }
  // Why the steps are not to be trusted; empty if they are.
  const std::string& obstacle() const { return obstacle_; }

  // These follow the program's changes to the executable graph, in which it names nodes of the original.
  void update(CUgraph replacement, const NodeMarks& marks);
  void change(CUgraphNode original, const std::function<CUresult(CUgraphNode copy)>& apply);
  void enable(CUgraphNode original, bool enabled);
  void lose_track();

  // Runs the steps from `first` up to `end`, and waits for them. `launched` is set once any has reached the GPU.
  void run(size_t first, size_t end, CUstream stream, bool& launched) const;

 private:
  void copy(CUgraph graph, const NodeMarks& marks);
  // The graph's roots get the edges `entry`. Returns edges from its leaves.
  std::vector<StepEdge> add_steps(CUgraph graph, const NodeMarks& marks, const std::vector<StepEdge>& entry);
  Step* step_of(CUgraphNode original);
  OwnExecutable instantiate_part(size_t first, size_t end) const;

  OwnGraph graph_;
  std::vector<Step> steps_;
  std::map<CUgraphNode, size_t> original_positions_;  // in order of creation, which an update must keep
  std::vector<CUgraphNode> copied_nodes_;             // by those positions
  std::string obstacle_;
};

}  // namespace warpglass::inject
