// Builds graphs node by node, and changes what their nodes do.
#include "inject/cuda/copies.h"
#include "inject/cuda/graphs.h"
#include "inject/cuda/launches.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

Work work_of(Driver& driver, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  require(kernel != nullptr);
  return launch_of(driver, kernel->func != nullptr ? static_cast<const void*>(kernel->func) : kernel->kern,
                   {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ, kernel->blockDimX, kernel->blockDimY,
                    kernel->blockDimZ, kernel->sharedMemBytes},
                   kernel->kernelParams, kernel->extra);
}

Work work_of(Driver& driver, const cudaKernelNodeParams* kernel) {
  require(kernel != nullptr);
  return launch_of(driver, kernel->func, config_of(kernel->gridDim, kernel->blockDim, kernel->sharedMemBytes),
                   kernel->kernelParams, kernel->extra);
}

Work work_of(Driver&, const CUDA_HOST_NODE_PARAMS* host) {
  require(host != nullptr && host->fn != nullptr);
  return HostCall{[own = *host] { own.fn(own.userData); }};
}

Work work_of(Driver& driver, const cudaHostNodeParams* host) {
  return work_of(driver, reinterpret_cast<const CUDA_HOST_NODE_PARAMS*>(host));
}
Work work_of(Driver& driver, const CUDA_MEMCPY3D* box) { return copy_of(driver, box); }
Work work_of(Driver& driver, const cudaMemcpy3DParms* box) { return copy_of(driver, box); }
Work work_of(Driver& driver, const CUDA_MEMSET_NODE_PARAMS* box) { return memset_of(driver, box); }
Work work_of(Driver& driver, const cudaMemsetParams* box) {
  return memset_of(driver, reinterpret_cast<const CUDA_MEMSET_NODE_PARAMS*>(box));
}
Work work_of(Driver& driver, CUgraph child) { return ChildGraph{clone(driver.graphs[child])}; }
Work work_of(Driver& driver, const std::function<Work(Driver&)>& make) { return make(driver); }

auto linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=](Driver& driver) -> Work { return copy_of(driver, to, from, bytes, kind); };
}

template <class Description>
CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, const Description& description) {
  return call([&](Driver& driver) {
    put(node, add_node(driver.graphs[graph], {after, count}, work_of(driver, description)));
  });
}

void replace(Work& work, Work other) {
  require(work.index() == other.index());
  work = std::move(other);
}

template <class Description>
CUresult change(CUgraphNode node, const Description& description) {
  return call([&](Driver& driver) {
    require(node != nullptr);
    replace(node->work, work_of(driver, description));
  });
}

CUgraphExec_st::Step& step_of(CUgraphExec_st& executable, CUgraphNode node) {
  const auto step = std::ranges::find(executable.steps, node, &CUgraphExec_st::Step::origin);
  require(node != nullptr && step != executable.steps.end());
  return *step;
}

template <class Description>
CUresult change(CUgraphExec executable, CUgraphNode node, const Description& description) {
  return call([&](Driver& driver) {
    replace(step_of(driver.executables[executable], node).work, work_of(driver, description));
  });
}

CUresult list_nodes(CUgraph graph, CUgraphNode* nodes, size_t* count, bool only_roots) {
  return call([&](Driver& driver) {
    require(count != nullptr);
    size_t found = 0;
    if (nodes != nullptr) std::fill_n(nodes, *count, nullptr);
    for (CUgraphNode_st& node : driver.graphs[graph].nodes) {
      if ((only_roots && !node.after.empty()) || (nodes != nullptr && found == *count)) continue;
      if (nodes != nullptr) nodes[found] = &node;
      ++found;
    }
    *count = found;
  });
}

}  // namespace

NodeKind cuda::kind_of(const Work& work) {
  const auto* const copy = std::get_if<Copy>(&work);
  return std::holds_alternative<Launch>(work)        ? NodeKind::launch
         : copy != nullptr && !copy->transfer.source ? NodeKind::memset
                                                     : NodeKind::copy;
}

CUgraphNode cuda::add_node(CUgraph_st& graph, std::span<const CUgraphNode> after, Work work) {
  CUgraphNode_st node = {&graph, graph.nodes.size(), std::move(work)};
  for (const CUgraphNode earlier : after) {
    require(earlier != nullptr && earlier->graph == &graph);
    node.after.push_back({earlier->index});
  }
  return &graph.nodes.emplace_back(std::move(node));
}

std::shared_ptr<CUgraph_st> cuda::clone(const CUgraph_st& graph) {
  auto copy = std::make_shared<CUgraph_st>(graph);
  for (CUgraphNode_st& node : copy->nodes) node.graph = copy.get();
  return copy;
}

GraphMemory cuda::graph_allocation(Driver& driver, size_t bytes) {
  const Address address = driver.memory().allocate(bytes, live::Residence::device).address;
  const std::shared_ptr<const Address> owner(new Address(address), [&driver](const Address* last) {
    driver.memory().release(*last);
    driver.graph_memory.erase(*last);
    delete last;
  });
  driver.graph_memory[address] = owner;
  return {owner};
}

GraphMemory cuda::graph_release(Driver& driver, Address address) {
  require(driver.graph_memory.contains(address));
  return {driver.graph_memory[address].lock(), true};
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  return call([&](Driver& driver) { put(graph, driver.graphs.make()); });
}
CUresult cuGraphClone(CUgraph* copy, CUgraph graph) {
  return call([&](Driver& driver) { put(copy, driver.graphs.add(clone(driver.graphs[graph])).get()); });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return call([&](Driver& driver) { driver.graphs.destroy(graph); });
}
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, false);
}
CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return list_nodes(graph, nodes, count, true);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  // In the order of Work's alternatives.
  constexpr CUgraphNodeType kTypes[] = {CU_GRAPH_NODE_TYPE_EMPTY,        CU_GRAPH_NODE_TYPE_KERNEL,
                                        CU_GRAPH_NODE_TYPE_MEMCPY,       CU_GRAPH_NODE_TYPE_HOST,
                                        CU_GRAPH_NODE_TYPE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                        CU_GRAPH_NODE_TYPE_GRAPH,        CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  return call([&](Driver&) {
    require(node != nullptr);
    const auto* const memory = std::get_if<GraphMemory>(&node->work);
    if (memory != nullptr && memory->frees) return put(type, CU_GRAPH_NODE_TYPE_MEM_FREE);
    put(type, kind_of(node->work) == NodeKind::memset ? CU_GRAPH_NODE_TYPE_MEMSET : kTypes[node->work.index()]);
  });
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return call([&](Driver&) {
    for (size_t edge = 0; edge < count; ++edge) {
      require(from[edge] != nullptr && to[edge] != nullptr && from[edge]->graph == graph && to[edge]->graph == graph);
      to[edge]->after.push_back(
          {from[edge]->index, edges != nullptr && edges[edge].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC});
    }
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return add(node, graph, after, count, [](Driver&) { return Work(); });
}
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add(node, graph, after, count, kernel);
}
CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* box, CUcontext) {
  return add(node, graph, after, count, box);
}
CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* box, CUcontext) {
  return add(node, graph, after, count, box);
}
CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* host) {
  return add(node, graph, after, count, host);
}
CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return add(node, graph, after, count, child);
}
CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                   CUevent event) {
  return add(node, graph, after, count, [&](Driver& driver) { return EventRecord{driver.events.share(event)}; });
}
CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUevent event) {
  return add(node, graph, after, count, [&](Driver& driver) { return EventWait{driver.events.share(event)}; });
}
CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUdeviceptr address) {
  return add(node, graph, after, count, [&](Driver& driver) { return graph_release(driver, address); });
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return add(node, graph, after, count, [&](Driver& driver) {
    require(allocation != nullptr);
    GraphMemory memory = graph_allocation(driver, allocation->bytesize);
    allocation->dptr = *memory.address;
    return memory;
  });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change(node, kernel);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return change(executable, node, kernel);
}
CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* box, CUcontext) {
  return change(executable, node, box);
}
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* box,
                                        CUcontext) {
  return change(executable, node, box);
}
CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned is_enabled) {
  return call([&](Driver& driver) { step_of(driver.executables[executable], node).is_enabled = is_enabled != 0; });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) { return noted(cuGraphCreate(graph, flags)); }
cudaError_t cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph) { return noted(cuGraphClone(copy, graph)); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return noted(cuGraphDestroy(graph)); }
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return noted(cuGraphGetNodes(graph, nodes, count));
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return noted(cuGraphGetRootNodes(graph, nodes, count));
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return noted(cuGraphNodeGetType(node, reinterpret_cast<CUgraphNodeType*>(type)));
}
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* edges, size_t count) {
  return noted(cuGraphAddDependencies(graph, from, to, reinterpret_cast<const CUgraphEdgeData*>(edges), count));
}
cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return noted(cuGraphAddEmptyNode(node, graph, after, count));
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return noted(cuGraphAddChildGraphNode(node, graph, after, count, child));
}
cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return noted(cuGraphAddEventRecordNode(node, graph, after, count, event));
}
cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return noted(cuGraphAddEventWaitNode(node, graph, after, count, event));
}
cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* pointer) {
  return noted(cuGraphAddMemFreeNode(node, graph, after, count, address_of(pointer)));
}
cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* allocation) {
  return noted(
      cuGraphAddMemAllocNode(node, graph, after, count, reinterpret_cast<CUDA_MEM_ALLOC_NODE_PARAMS*>(allocation)));
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* kernel) {
  return noted(add(node, graph, after, count, kernel));
}
cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* box) {
  return noted(add(node, graph, after, count, box));
}
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* box) {
  return noted(add(node, graph, after, count, box));
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* host) {
  return noted(add(node, graph, after, count, host));
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return noted(change(node, kernel));
}
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* box) {
  return noted(change(node, box));
}
cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* box) {
  return noted(change(node, box));
}
cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* host) {
  return noted(change(node, host));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* kernel) {
  return noted(change(executable, node, kernel));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* box) {
  return noted(change(executable, node, box));
}
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* box) {
  return noted(change(executable, node, box));
}
cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* host) {
  return noted(change(executable, node, host));
}
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return noted(add(node, graph, after, count, linear_copy(to, from, bytes, kind)));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return noted(change(executable, node, linear_copy(to, from, bytes, kind)));
}
cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
  return noted(cuGraphNodeSetEnabled(executable, node, is_enabled));
}
