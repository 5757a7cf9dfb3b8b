// Launches by every route, each in an NVTX range that names it, and prints what the launches have computed so far.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <thread>

#include "../../../examples/demo/support.cuh"

constexpr int kCount = 1024, kThreads = 256, kBlocks = kCount / kThreads;

__constant__ unsigned factor = 1;
__device__ const unsigned* table;
static __device__ unsigned launches_so_far;

// Each launch depends on all before it, so one that ran twice, or not at all, changes the output.
__global__ void advance(unsigned* values, unsigned addend) {
  unsigned& value = values[blockIdx.x * blockDim.x + threadIdx.x];
  value = value * factor + table[threadIdx.x] + addend;
  if (threadIdx.x == 0) atomicAdd(&launches_so_far, 1);
}

unsigned* values;

template <class Work>
void route(const char* name, const Work& work) {
  nvtxRangePushA(name);
  work();
  nvtxRangePop();
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  unsigned digest = 0;
  for (const unsigned value : download(values, kCount)) digest = digest * 31 + value;
  std::printf("%s %08x\n", name, digest);
  std::fflush(stdout);
}

void launch(unsigned addend, cudaStream_t stream = nullptr, unsigned* target = values) {
  advance<<<kBlocks, kThreads, 0, stream>>>(target, addend);
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void launch_in_clusters(cudaStream_t stream) {
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config = {kBlocks, kThreads, 0, stream, &cluster, 1};
  CHECK(cudaLaunchKernelEx(&config, advance, values, 2));
}

void direct_routes() {
  unsigned addend = 3;
  void* arguments[] = {&values, &addend};
  route("plain", [] { launch(1); });
  route("extended", [] { launch_in_clusters(nullptr); });
  route("cooperative",
        [&] { CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(advance), kBlocks, kThreads, arguments)); });
  route("thread", [] { std::thread([] { launch(4, cudaStreamPerThread); }).join(); });
  route("kernel_handle", [&] {
    cudaKernel_t kernel;
    CHECK(cudaGetKernel(&kernel, advance));
    CHECK(cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), kBlocks, 1, 1, kThreads, 1, 1, 0, nullptr, arguments,
                         nullptr));
  });
  route("packed", [&] {
    cudaFunction_t function;
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(advance)));
    struct {
      unsigned* values;
      unsigned addend;
    } packed = {values, 6};
    size_t bytes = sizeof(unsigned*) + sizeof(unsigned);
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    CHECK(cuLaunchKernel(function, kBlocks, 1, 1, kThreads, 1, 1, 0, nullptr, nullptr, extra));
  });
  route("profiler", [] {
    CHECK(cudaProfilerStart());
    launch(7);
    CHECK(cudaProfilerStop());
  });
}

void memory_routes() {
  unsigned *pinned, *managed, *pooled;
  CHECK(cudaMallocHost(&pinned, kCount * sizeof(unsigned)));
  CHECK(cudaMallocManaged(&managed, kCount * sizeof(unsigned)));
  CHECK(cudaMallocAsync(&pooled, kCount * sizeof(unsigned), nullptr));
  for (const auto& [name, memory] : {std::pair("pinned", pinned), {"managed", managed}, {"pooled", pooled}}) {
    route(name, [memory = memory] {
      CHECK(cudaMemcpy(memory, values, kCount * sizeof(unsigned), cudaMemcpyDefault));
      launch(8, nullptr, memory);
      CHECK(cudaMemcpy(values, memory, kCount * sizeof(unsigned), cudaMemcpyDefault));
    });
  }
}

// A fill, a kernel, a copy, then two kernels of which one is in clusters.
cudaGraph_t record(cudaStream_t stream, unsigned addend, bool interrupt) {
  cudaGraph_t graph;
  cudaStream_t other = new_stream();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemsetAsync(values, addend, 16, stream));
  launch(addend, stream);
  if (interrupt) launch(9, other);
  CHECK(cudaMemcpyAsync(values + 512, values, 64, cudaMemcpyDeviceToDevice, stream));
  launch(addend + 1, stream);
  launch_in_clusters(stream);
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaGraphNode_t first_kernel_node(cudaGraph_t graph) {
  cudaGraphNode_t nodes[5];
  size_t count = 5;
  CHECK(cudaGraphGetNodes(graph, nodes, &count));
  for (const cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type;
    CHECK(cudaGraphNodeGetType(node, &type));
    if (type == cudaGraphNodeTypeKernel) return node;
  }
  std::exit(1);
}

void graph_routes() {
  const cudaStream_t stream = new_stream();
  cudaGraph_t graph, parent;
  cudaGraphExec_t executable;
  route("recording", [&] { graph = record(stream, 10, true); });
  CHECK(cudaGraphInstantiate(&executable, graph));
  const auto replay = [&] { CHECK(cudaGraphLaunch(executable, stream)); };
  route("graph", replay);

  const cudaGraphNode_t node = first_kernel_node(graph);
  unsigned addend = 20;
  void* arguments[] = {&values, &addend};
  const cudaKernelNodeParams changed = {reinterpret_cast<void*>(advance), kBlocks, kThreads, 0, arguments};
  CHECK(cudaGraphExecKernelNodeSetParams(executable, node, &changed));
  route("graph_changed", replay);
  CHECK(cudaGraphNodeSetEnabled(executable, node, 0));
  route("graph_disabled", replay);
  cudaGraphExecUpdateResultInfo outcome;
  CHECK(cudaGraphExecUpdate(executable, record(stream, 30, false), &outcome));
  route("graph_updated", replay);
  CHECK(cudaGraphExecDestroy(executable));

  cudaGraphNode_t child, last;
  CHECK(cudaGraphCreate(&parent, 0));
  CHECK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
  CHECK(cudaGraphAddKernelNode(&last, parent, &child, 1, &changed));
  CHECK(cudaGraphInstantiate(&executable, parent));
  CHECK(cudaGraphDestroy(parent));
  route("graph_nested", replay);
}

int main() {
  const unsigned live_factor = 3;
  const int* const live_table = upload<int>(kThreads);
  CHECK(cudaMemcpyToSymbol(factor, &live_factor, sizeof live_factor));
  CHECK(cudaMemcpyToSymbol(table, &live_table, sizeof live_table));
  values = reinterpret_cast<unsigned*>(upload<int>(kCount));
  direct_routes();
  memory_routes();
  graph_routes();
}
