// The fake driver's graphs: chains of `halve` kernels and memsets, recorded from any stream.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <list>
#include <utility>

#include "fake_driver.h"

struct CUgraphNode_st {
  CUgraph graph = nullptr;
  CUgraphNode source = nullptr;  // that it was copied from
  float* data = nullptr;
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
  bool programmatic = false;  // its edge from the node before
  void* argument = nullptr;
  bool enabled = true;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

CUgraph recording = nullptr;
CUgraphNode last_recorded = nullptr;

template <class Copy>
Copy* copy_of(CUgraph graph) {
  auto* const copy = new Copy;
  for (CUgraphNode_st& node : graph->nodes)
    copy->nodes.push_back({copy, &node, node.data, node.type, node.programmatic});
  return copy;
}

CUgraphNode copy_in(CUgraph graph, CUgraphNode source) {
  return &*std::find_if(graph->nodes.begin(), graph->nodes.end(), [&](auto& node) { return node.source == source; });
}

bool record(float* data, CUgraphNodeType type, bool programmatic) {
  if (recording == nullptr) return false;
  last_recorded = &recording->nodes.emplace_back(CUgraphNode_st{recording, nullptr, data, type, programmatic});
  return true;
}

}  // namespace

bool record_halve(float* data, bool programmatic) { return record(data, CU_GRAPH_NODE_TYPE_KERNEL, programmatic); }

bool record_memset(CUdeviceptr place) {
  return record(reinterpret_cast<float*>(place), CU_GRAPH_NODE_TYPE_MEMSET, false);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  const cuStreamBeginCapture_v2_params parameters = {stream, mode};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, &parameters, [] { recording = new CUgraph_st; });
}

void begin_recapture(CUstream stream) {
  traced(kRecaptureCallbackId, &stream, [] { recording = new CUgraph_st; });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const cuStreamEndCapture_params parameters = {stream, graph};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, &parameters,
                [&] { *graph = std::exchange(recording, {}); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  const bool is_captured = recording != nullptr && stream != the_unrecorded_stream;
  return answer(status, is_captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*, CUgraph*,
                                   const CUgraphNode** nodes, const CUgraphEdgeData**, size_t* count) {
  cuStreamIsCapturing(stream, status);
  *nodes = &last_recorded;
  return answer(count, 1);
}

// The real one would spoil the recording.
CUresult cuCtxSynchronize() {
  if (recording != nullptr) std::abort();
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  const cuGraphInstantiateWithFlags_params parameters = {executable, graph};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags, &parameters,
                [&] { *executable = copy_of<CUgraphExec_st>(graph); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  cuGraphLaunch_params parameters = {executable, stream};
  const CUresult result = traced(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &parameters, [&] {
    if (std::getenv("FAKE_FIXED_PARAMETERS") == nullptr) executable = parameters.hGraph;
    if (executable == nullptr) return;
    for (const CUgraphNode_st& node : executable->nodes) {
      if (node.enabled && node.type == CU_GRAPH_NODE_TYPE_KERNEL) run_halve(node.data);
    }
  });
  return executable != nullptr ? result : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  const cuGraphNodeSetEnabled_params parameters = {executable, node, enabled};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuGraphNodeSetEnabled, &parameters,
                [&] { copy_in(executable, node)->enabled = enabled != 0; });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  if (nodes != nullptr)
    std::transform(graph->nodes.begin(), graph->nodes.end(), nodes, [](auto& node) { return &node; });
  return answer(count, graph->nodes.size());
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  node->argument = &node->data;
  return answer(parameters, CUDA_KERNEL_NODE_PARAMS{the_function, 2, 1, 1, 1, 1, 1, 0, &node->argument});
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* parameters) {
  return answer(parameters, CUDA_MEMSET_NODE_PARAMS{reinterpret_cast<CUdeviceptr>(node->data), 0, 0, 4, 8, 1});
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* kinds, size_t* count) {
  CUgraphNode earlier = nullptr;
  for (CUgraphNode_st& node : graph->nodes) {
    if (earlier != nullptr && from != nullptr) {
      *from++ = earlier;
      *to++ = &node;
      (kinds++)->from_port = node.programmatic ? CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC : 0;
    }
    earlier = &node;
  }
  return answer(count, std::max<size_t>(graph->nodes.size(), 1) - 1);
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  node->graph->nodes.remove_if([&](const CUgraphNode_st& other) { return &other == node; });
  return CUDA_SUCCESS;
}

CUresult cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned) {
  std::ofstream file(path);
  file << "digraph dot {\n";
  for (const CUgraphNode_st& node : graph->nodes) {
    file << '"' << &node << "\"[shape=\"record\" label=\"{KERNEL\n| {ID | _Z5halvePf\\<\\<\\<2,1,0\\>\\>\\>}\n"
         << "| {{node handle | func handle} | {" << &node << " | 0x3}}\n}\"];\n";
  }
  file << "}\n";
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode*, CUgraph, const CUgraphNode*, size_t) { return CUDA_SUCCESS; }
CUresult cuGraphClone(CUgraph* clone, CUgraph graph) { return answer(clone, copy_of<CUgraph_st>(graph)); }
CUresult cuGraphCreate(CUgraph* graph, unsigned) { return answer(graph, new CUgraph_st); }
CUresult cuGraphNodeFindInClone(CUgraphNode* twin, CUgraphNode node, CUgraph clone) {
  return answer(twin, copy_in(clone, node));
}
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) { return answer(type, node->type); }
