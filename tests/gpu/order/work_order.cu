// warpglass-order SCENE: issues the work of one scene between cudaProfilerStart and cudaProfilerStop.
#include <cuda_profiler_api.h>

#include <algorithm>
#include <map>
#include <string>

#include "../../../examples/demo/support.cuh"

constexpr int kThreads = 256;
constexpr size_t kBytes = 1 << 16;

__global__ void increment(unsigned* values) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  ++values[threadIdx.x];
}

unsigned *left, *right, *pinned, pageable[kBytes / sizeof(unsigned)];
cudaStream_t first, second, blocking;
cudaEvent_t event;

void launch(cudaStream_t stream, unsigned* values = left) { increment<<<1, kThreads, 0, stream>>>(values); }

void launch_dependent(cudaStream_t stream) {
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {1, kThreads, 0, stream, &overlap, 1};
  CHECK(cudaLaunchKernelEx(&config, increment, left));
}

void join(cudaStream_t waiter, cudaStream_t other) {
  CHECK(cudaEventRecord(event, other));
  CHECK(cudaStreamWaitEvent(waiter, event));
}

void replay(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphLaunch(executable, first));
}

void events_and_waits() {
  launch(first);
  join(second, first);
  launch(second, right);
  launch(first);
  join(first, second);
  launch(first);
  CHECK(cudaStreamSynchronize(first));
  launch(second);
  launch(first, right);
  CHECK(cudaDeviceSynchronize());
  launch(first);
}

void default_streams() {
  launch(blocking);
  launch(cudaStreamPerThread, right);
  launch(first, pinned);
  launch(cudaStreamLegacy);
  launch(cudaStreamPerThread);
}

void dependent_launches() {
  launch(first);
  launch_dependent(first);
  launch(first);
}

void copies() {
  CHECK(cudaMemcpyAsync(left, pinned, 1024, cudaMemcpyHostToDevice, first));
  CHECK(cudaMemcpyAsync(right, left, 2048, cudaMemcpyDefault, first));
  CHECK(cudaMemsetAsync(left, 1, 4096, first));
  CHECK(cudaMemset2DAsync(left, 512, 2, 100, 3, first));
  CHECK(cudaMemcpy2DAsync(pinned, 256, left, 512, 64, 4, cudaMemcpyDeviceToHost, first));
  const cudaMemcpy3DParms box = {
      .srcPtr = {left, 512, 512, 8}, .dstPtr = {right, 256, 256, 4}, .extent = {32, 2, 3}, .kind = cudaMemcpyDefault};
  CHECK(cudaMemcpy3DAsync(&box, first));
  CHECK(cudaMemcpyAsync(pageable, right, 8, cudaMemcpyDeviceToHost, first));
  CHECK(cudaMemcpy(left, pageable, 16, cudaMemcpyHostToDevice));
}

void batched_copies() {
  void* destinations[] = {left, right};
  void* sources[] = {pinned, pinned + 64};
  size_t sizes[] = {128, 256}, first_copy = 0;
  cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
#if CUDA_VERSION >= 13000
  CHECK(cudaMemcpyBatchAsync(destinations, sources, sizes, 2, &attributes, &first_copy, 1, first));
#else
  size_t failed = 0;
  CHECK(cudaMemcpyBatchAsync(destinations, sources, sizes, 2, &attributes, &first_copy, 1, &failed, first));
#endif
}

void recorded_graph() {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemsetAsync(left, 0, 64, first));
  join(second, first);
  CHECK(cudaMemcpyAsync(right, pinned, 128, cudaMemcpyHostToDevice, second));
  launch(first);
  launch_dependent(first);
  join(first, second);
  launch(first, right);
  CHECK(cudaStreamEndCapture(first, &graph));
  replay(graph);
  launch(first);
}

// Each node depends on all before it.
void redundant_graph() {
  cudaGraph_t graph;
  cudaGraphNode_t nodes[3];
  void* arguments[] = {&left};
  const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(increment), 1, kThreads, 0, arguments};
  CHECK(cudaGraphCreate(&graph, 0));
  for (size_t i = 0; i < 3; ++i) CHECK(cudaGraphAddKernelNode(&nodes[i], graph, nodes, i, &kernel));
  replay(graph);
}

void green_context() {
  CUdevResource whole, part;
  CUdevResourceDesc description;
  CUgreenCtx green;
  CUstream stream;
  unsigned parts = 1;
  CHECK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
  CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  launch(first);
  join(stream, first);
  launch(stream);
}

void omitted_work() {
  cudaStream_t urgent;
  cudaArray_t array;
  void* managed;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
  cudaStreamAttrValue policy = {};
  policy.accessPolicyWindow = {left, 1024, 1, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, -1));
  CHECK(cudaStreamSetAttribute(urgent, cudaStreamAttributeAccessPolicyWindow, &policy));
  launch(urgent);
  CHECK(cudaLaunchHostFunc(
      first, [](void*) {}, nullptr));
  CHECK(cuStreamWriteValue32(first, reinterpret_cast<CUdeviceptr>(right), 1, 0));
  CHECK(cudaMallocArray(&array, &format, 16, 16));
  CHECK(cudaMemcpy2DToArrayAsync(array, 0, 0, right, 64, 64, 16, cudaMemcpyDeviceToDevice, first));
  CHECK(cudaMallocManaged(&managed, kBytes));
  CHECK(cuMemPrefetchAsync_v2(reinterpret_cast<CUdeviceptr>(managed), kBytes, {CU_MEM_LOCATION_TYPE_DEVICE}, 0, first));
}

int main(int count, char** words) {
  const std::map<std::string, void (*)()> scenes = {
      {"events", events_and_waits},      {"default_streams", default_streams},
      {"dependent", dependent_launches}, {"copies", copies},
      {"batched", batched_copies},       {"graph", recorded_graph},
      {"redundant", redundant_graph},    {"green", green_context},
      {"omitted", omitted_work}};
  if (count != 2 || !scenes.contains(words[1])) {
    std::fputs("usage: warpglass-order SCENE\n", stderr);
    return 2;
  }
  left = fresh<unsigned>(kBytes / sizeof(unsigned));
  right = fresh<unsigned>(kBytes / sizeof(unsigned));
  CHECK(cudaMallocHost(&pinned, kBytes));
  std::fill_n(pinned, kBytes / sizeof(unsigned), 7);
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  CHECK(cudaStreamCreate(&blocking));
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaDeviceSynchronize());

  CHECK(cudaProfilerStart());
  scenes.at(words[1])();
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaProfilerStop());
  std::printf("%08x %08x\n", download(left, 1)[0], download(right, 1)[0]);
}
