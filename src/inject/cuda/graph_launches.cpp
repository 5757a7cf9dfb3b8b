// Instantiates graphs and launches them.
#include "capture/graph_order.h"
#include "inject/cuda/graphs.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

using Step = CUgraphExec_st::Step;

// Gives each node's step. A child graph's steps come before an empty one that stands for it.
std::vector<size_t> append_steps(const CUgraph_st& graph, const std::vector<StepEdge>& before_roots,
                                 std::vector<Step>& steps) {
  std::vector<std::pair<size_t, size_t>> edges;
  for (const CUgraphNode_st& node : graph.nodes) {
    for (const StepEdge& edge : node.after) edges.emplace_back(edge.from, node.index);
  }
  const std::vector<size_t> order = dependency_order(graph.nodes.size(), edges);
  require(order.size() == graph.nodes.size());
  std::vector<size_t> step_of_node(order.size());
  for (const size_t index : order) {
    const CUgraphNode_st& node = graph.nodes[index];
    Step step = {&node, node.work, node.after};
    for (StepEdge& edge : step.after) edge.from = step_of_node[edge.from];
    if (step.after.empty()) step.after = before_roots;
    if (const auto* const child = std::get_if<ChildGraph>(&node.work)) {
      for (const size_t inner : append_steps(*child->graph, step.after, steps)) step.after.push_back({inner});
    }
    step_of_node[index] = steps.size();
    steps.push_back(std::move(step));
  }
  return step_of_node;
}

std::vector<Step> steps_of(const CUgraph_st& graph) {
  std::vector<Step> steps;
  append_steps(graph, {}, steps);
  return steps;
}

}  // namespace

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return call([&](Driver& driver) { put(executable, driver.executables.make({steps_of(driver.graphs[graph])})); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* options) {
  const CUresult result = cuGraphInstantiate(executable, graph, 0);
  if (options != nullptr)
    options->result_out = result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return result;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* outcome) {
  return call([&](Driver& driver) {
    std::vector<Step>& steps = driver.executables[executable].steps;
    std::vector<Step> fresh = steps_of(driver.graphs[graph]);
    const bool is_alike = std::ranges::equal(steps, fresh, [](const Step& a, const Step& b) {
      return a.work.index() == b.work.index() &&
             std::ranges::equal(a.after, b.after, {}, &StepEdge::from, &StepEdge::from);
    });
    put_if_wanted(outcome, CUgraphExecUpdateResultInfo{is_alike ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                                                                : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED});
    require(is_alike, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    for (size_t step = 0; step < steps.size(); ++step) steps[step].work = std::move(fresh[step].work);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call([&](Driver& driver) {
    driver.executables.destroy(executable);
    driver.gpu().order().forget(executable);
  });
}

CUresult cuGraphUpload(CUgraphExec, CUstream) { return accept(); }

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call([&](Driver& driver) {
    const std::vector<Step>& steps = driver.executables[executable].steps;
    require(!driver.stream(stream).point.is_active(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    WorkOrder& order = driver.gpu().order();
    GraphRun run(order, driver.stream(stream).id, executable);
    for (const Step& step : steps) {
      if (const auto* const record = std::get_if<EventRecord>(&step.work)) {
        run.record(step.after, record->event.get());
        record->event->follows = order.work_of(record->event.get());
      } else if (const auto* const wait = std::get_if<EventWait>(&step.work)) {
        run.wait(step.after, wait->event.get());
      } else {
        run.issue(step.after, kind_of(step.work), step.is_enabled ? driver.carry_out(step.work) : SaveNode());
      }
    }
    run.finish();
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return noted(cuGraphInstantiate(executable, graph, flags));
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* options) {
  return noted(
      cuGraphInstantiateWithParams(executable, graph, reinterpret_cast<CUDA_GRAPH_INSTANTIATE_PARAMS*>(options)));
}
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* outcome) {
  return noted(cuGraphExecUpdate(executable, graph, reinterpret_cast<CUgraphExecUpdateResultInfo*>(outcome)));
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return noted(cuGraphExecDestroy(executable)); }
cudaError_t cudaGraphUpload(cudaGraphExec_t, cudaStream_t) { return noted(accept()); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return noted(cuGraphLaunch(executable, stream));
}
