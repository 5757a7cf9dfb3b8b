// The life of executable graphs: instantiation, changes, launches and destruction.
#include <cupti.h>

#include "capture/graph_dot.h"
#include "inject/capture/graph_replay.h"

namespace warpglass::inject {
namespace {

void dump_graph(ProcessState& state, CUgraph graph) {
  const TemporaryFolder scratch;
  const Path raw = scratch.path() / "graph.dot";
  check(driver().cuGraphDebugDotPrint(graph, raw.c_str(), CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE), "dump a graph");
  const std::string dot = annotate_graph_dot(read_file(raw), [&](uint64_t handle) {
    return Scope{state.node_marks.of(reinterpret_cast<CUgraphNode>(handle))}.tag();
  });
  state.session.save_graph(dot);
}

// Every form has the place for the executable and then the graph first.
AfterCall before_instantiation(const ApiCall& api) {
  const auto& given = api.as<cuGraphInstantiateWithFlags_params>();
  return [&state = api.state, executable = given.phGraphExec, graph = given.hGraph](CUresult& result) {
    if (result != CUDA_SUCCESS) return;
    if (state.session.settings().dumps_graphs) return dump_graph(state, graph);
    state.graphs.insert_or_assign(*executable, GraphCopy(graph, state.node_marks));
  };
}

AfterCall before_graph_launch(const ApiCall& api) {
  auto& given = api.as<cuGraphLaunch_params>();
  if (api.state.session.settings().dumps_graphs) return {};
  return capture_graph_launch(api.state, given.hGraph, api.stream(given.hStream));
}

AfterCall before_destruction(const ApiCall& api) {
  CUgraphExec executable = api.as<cuGraphExecDestroy_params>().hGraphExec;
  api.state.graphs.erase(executable);
  api.state.order.forget(executable);
  return {};
}

// Repeats a change of an executable graph on our copy, if the driver accepts it.
template <class Parameters, class Change>
AfterCall follow(const ApiCall& api, Change change) {
  return [&state = api.state, given = api.as<Parameters>(), change](CUresult& result) {
    const auto copy = state.graphs.find(given.hGraphExec);
    if (result == CUDA_SUCCESS && copy != state.graphs.end()) change(copy->second, given);
  };
}

// For a change that one driver function, given one of the call's parameters, makes to a node of a plain graph.
template <class Parameters, auto kValue, auto kFunction>
AfterCall before_node_change(const ApiCall& api) {
  return follow<Parameters>(api, [](GraphCopy& graph, const Parameters& given) {
    graph.change(given.hNode, [&](CUgraphNode node) { return (driver().*kFunction)(node, given.*kValue); });
  });
}

AfterCall before_update(const ApiCall& api) {
  return follow<cuGraphExecUpdate_v2_params>(
      api, [&state = api.state](GraphCopy& graph, const auto& given) { graph.update(given.hGraph, state.node_marks); });
}

AfterCall before_enabling(const ApiCall& api) {
  return follow<cuGraphNodeSetEnabled_params>(
      api, [](GraphCopy& graph, const auto& given) { graph.enable(given.hNode, given.isEnabled != 0); });
}

AfterCall before_unknown_change(const ApiCall& api) {
  return follow<cuGraphExecDestroy_params>(api, [](GraphCopy& graph, const auto&) { graph.lose_track(); });
}

}  // namespace

std::vector<ApiHandler> graph_handlers() {
  using Kernel = cuGraphExecKernelNodeSetParams_v2_params;
  using Copy = cuGraphExecMemcpyNodeSetParams_params;
  using Fill = cuGraphExecMemsetNodeSetParams_params;
  using Host = cuGraphExecHostNodeSetParams_params;
  using Record = cuGraphExecEventRecordNodeSetEvent_params;
  using Wait = cuGraphExecEventWaitNodeSetEvent_params;
  using Any = cuGraphExecNodeSetParams_params;
  return {
      {"cuGraphInstantiate*", before_instantiation},
      {"cuGraphLaunch", before_graph_launch, true},
      {"cuGraphExecDestroy", before_destruction},
      {"cuGraphExecUpdate*", before_update},
      {"cuGraphNodeSetEnabled", before_enabling},
      {"cuGraphExecKernelNodeSetParams_v2",
       before_node_change<Kernel, &Kernel::nodeParams, &Driver::cuGraphKernelNodeSetParams>},
      {"cuGraphExecMemcpyNodeSetParams",
       before_node_change<Copy, &Copy::copyParams, &Driver::cuGraphMemcpyNodeSetParams>},
      {"cuGraphExecMemsetNodeSetParams",
       before_node_change<Fill, &Fill::memsetParams, &Driver::cuGraphMemsetNodeSetParams>},
      {"cuGraphExecHostNodeSetParams", before_node_change<Host, &Host::nodeParams, &Driver::cuGraphHostNodeSetParams>},
      {"cuGraphExecEventRecordNodeSetEvent",
       before_node_change<Record, &Record::event, &Driver::cuGraphEventRecordNodeSetEvent>},
      {"cuGraphExecEventWaitNodeSetEvent",
       before_node_change<Wait, &Wait::event, &Driver::cuGraphEventWaitNodeSetEvent>},
      {"cuGraphExecNodeSetParams", before_node_change<Any, &Any::nodeParams, &Driver::cuGraphNodeSetParams>},
      {"cuGraphExecGet*", nullptr},
      {"cuGraphExec*", before_unknown_change}};
}

}  // namespace warpglass::inject
