#include <cooperative_groups.h>

#include <cassert>
#include <thread>

#include "cases.cuh"

namespace cg = cooperative_groups;

__global__ void add(int* array, int value) { array[blockIdx.x * blockDim.x + threadIdx.x] += value; }
__global__ void scale(int* array, int factor) { array[threadIdx.x] *= factor; }

struct List {
  int value;
  List* next;
};

__global__ void sum_list(const List* list, int* sum) {
  for (; list != nullptr; list = list->next) *sum += list->value;
}

void memory() {
  List* head = nullptr;
  for (int value = 1; value <= 3; ++value) {
    const List link = {value, head};
    head = zeros<List>(1);
    OK(cudaMemcpy(head, &link, sizeof link, cudaMemcpyHostToDevice));
  }
  int *managed, *pinned, *ordered;
  std::vector<int> registered(4096);
  OK(cudaMallocManaged(&managed, 4));
  OK(cudaMallocHost(&pinned, 4));
  OK(cudaMallocAsync(&ordered, 4, nullptr));
  OK(cudaHostRegister(registered.data(), 4096 * 4, cudaHostRegisterMapped));
  OK(cudaMemsetAsync(ordered, 0, 4));
  *managed = *pinned = 0;
  for (int* sum : {managed, pinned, ordered, registered.data()}) sum_list<<<1, 1>>>(head, sum);
  OK(cudaDeviceSynchronize());
  for (const int sum : {*managed, *pinned, fetched(ordered), registered[0]}) EXPECT(sum, 6);

  const auto type_of = [](const void* pointer) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  EXPECT(type_of(head), cudaMemoryTypeDevice);
  EXPECT(type_of(managed), cudaMemoryTypeManaged);
  EXPECT(type_of(pinned), cudaMemoryTypeHost);
  EXPECT(type_of(&head), cudaMemoryTypeUnregistered);
  OK(cudaHostUnregister(registered.data()));
  OK(cudaFreeAsync(ordered, nullptr));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(managed));
  EXPECT(cudaFree(managed), cudaErrorInvalidValue);
  EXPECT(cudaMalloc(&ordered, size_t{1} << 40), cudaErrorMemoryAllocation);
  EXPECT(cudaMemcpy(registered.data(), head, 4096 * 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  OK(cudaGetLastError());
}

void boxes() {
  char host[3][4][5], back[3][4][5] = {};
  for (int at = 0; at < 60; ++at) (&host[0][0][0])[at] = static_cast<char>(at);
  cudaMemcpy3DParms box = {.srcPtr = {host, 5, 5, 4}, .extent = {5, 4, 3}, .kind = cudaMemcpyHostToDevice};
  OK(cudaMalloc3D(&box.dstPtr, box.extent));
  EXPECT(box.dstPtr.pitch, 512);
  OK(cudaMemcpy3D(&box));
  OK(cudaMemset2D(box.dstPtr.ptr, 512, 99, 2, 2));
  OK(cudaMemcpy2D(back, 5, box.dstPtr.ptr, 512, 5, 12, cudaMemcpyDeviceToHost));
  EXPECT(back[0][1][1], 99);
  EXPECT(back[0][1][2], 7);
  EXPECT(back[2][3][4], 59);
  const cudaMemcpy3DParms corner = {.srcPos = {4, 2, 1},
                                    .srcPtr = box.dstPtr,
                                    .dstPtr = {back, 5, 5, 4},
                                    .extent = {1, 2, 2},
                                    .kind = cudaMemcpyDefault};
  OK(cudaMemcpy3DAsync(&corner));
  OK(cudaMemset3D(box.dstPtr, 1, box.extent));
  EXPECT(back[1][1][0], 59);
  EXPECT(fetched(static_cast<char*>(box.dstPtr.ptr) + 11 * 512 + 4), 1);
  EXPECT(cudaMemcpy2D(back, 4, box.dstPtr.ptr, 512, 5, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
  cudaGetLastError();
}

__constant__ int weights[2] = {3, 4};
__device__ int total = 10;
__device__ int* total_pointer = &total;
__managed__ int shared_with_host = 5;

__global__ void weigh(int index) { *total_pointer += weights[index] * shared_with_host++; }

void symbols() {
  weigh<<<1, 1>>>(1);
  const int weight = 100;
  OK(cudaMemcpyToSymbol(weights, &weight, 4, 4));
  weigh<<<1, 1>>>(1);
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, total, 4));
  EXPECT(value, 10 + 4 * 5 + 100 * 6);
  EXPECT(shared_with_host, 7);
  EXPECT(cudaMemcpyToSymbol(weights, &weight, 4, 8), cudaErrorInvalidValue);
  EXPECT(cudaMemcpyToSymbol(value, &weight, 4), cudaErrorInvalidSymbol);
  cudaGetLastError();
}

struct Shape {
  __device__ virtual int sides() const = 0;
  __device__ virtual ~Shape() {}
};

struct Triangle : Shape {
  __device__ int sides() const override { return 3; }
};

__global__ void make_shapes(Shape** shapes) { shapes[threadIdx.x] = new Triangle; }

__global__ void count_sides(Shape** shapes, int* sum) {
  atomicAdd(sum, shapes[threadIdx.x]->sides());
  delete shapes[threadIdx.x];
}

__global__ void churn(int* successes, size_t bytes) {
  for (int turn = 0; turn < 20; ++turn) {
    void* const block = malloc(bytes);
    *successes += block != nullptr;
    free(block);
  }
}

void heap() {
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  Shape** const shapes = zeros<Shape*>(64);
  int* const counts = zeros(3);
  make_shapes<<<1, 64>>>(shapes);
  churn<<<1, 1>>>(counts + 1, 12 << 20);
  churn<<<1, 1>>>(counts + 2, 128 << 20);
  count_sides<<<1, 64>>>(shapes, counts);
  EXPECT(fetched(counts), 192);
  EXPECT(fetched(counts + 1), 20);
  EXPECT(fetched(counts + 2), 0);
}

void streams() {
  int* const array = zeros(32);
  cudaStream_t first, second;
  cudaEvent_t added, untimed;
  OK(cudaDeviceSynchronize());
  OK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  OK(cudaEventCreate(&added));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  add<<<1, 32, 0, first>>>(array, 2);
  OK(cudaEventRecord(added, first));
  OK(cudaStreamWaitEvent(second, added));
  scale<<<1, 32, 0, second>>>(array, 5);
  bool was_called = false;
  OK(cudaLaunchHostFunc(
      second, [](void* flag) { *static_cast<bool*>(flag) = true; }, &was_called));
  OK(cudaEventRecord(untimed, second));
  OK(cudaEventSynchronize(untimed));
  EXPECT(was_called, true);
  std::thread([=] {
    add<<<1, 32, 0, cudaStreamPerThread>>>(array, 1);
    OK(cudaStreamSynchronize(cudaStreamPerThread));
  }).join();
  EXPECT(fetched(array + 31), 11);
  float milliseconds = 0;
  EXPECT(cudaEventElapsedTime(&milliseconds, added, untimed), cudaErrorInvalidResourceHandle);
  cudaGetLastError();
}

void graphs() {
  int* const array = zeros(32);
  cudaStream_t trunk, branch;
  cudaEvent_t fork, join;
  OK(cudaStreamCreate(&trunk));
  OK(cudaStreamCreate(&branch));
  OK(cudaEventCreate(&fork));
  OK(cudaEventCreate(&join));
  const auto capture = [&](int factor) {
    OK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
    int* scratch = nullptr;
    OK(cudaMallocAsync(&scratch, 4, trunk));
    add<<<1, 1, 0, trunk>>>(array, 1);
    OK(cudaEventRecord(fork, trunk));
    OK(cudaStreamWaitEvent(branch, fork));
    OK(cudaMemcpyAsync(scratch, array, 4, cudaMemcpyDeviceToDevice, branch));
    add<<<1, 1, 0, trunk>>>(array + 1, 7);
    OK(cudaEventRecord(join, branch));
    OK(cudaStreamWaitEvent(trunk, join));
    scale<<<1, 1, 0, trunk>>>(scratch, factor);
    OK(cudaMemcpyAsync(array + 2, scratch, 4, cudaMemcpyDeviceToDevice, trunk));
    OK(cudaFreeAsync(scratch, trunk));
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(trunk, &graph));
    return graph;
  };
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, capture(10)));
  EXPECT(fetched(array), 0);
  for (int replay = 0; replay < 3; ++replay) OK(cudaGraphLaunch(executable, trunk));
  EXPECT(fetched(array + 1), 21);
  EXPECT(fetched(array + 2), 30);

  cudaGraph_t built, outer;
  cudaGraphNode_t filled, scaled, child;
  int factor = 2;
  int* target = array;
  void* arguments[] = {&target, &factor};
  const cudaKernelNodeParams kernel = {reinterpret_cast<void*>(scale), 1, 32, 0, arguments};
  const cudaMemsetParams fill = {array, 0, 21, 4, 32, 1};
  OK(cudaGraphCreate(&built, 0));
  OK(cudaGraphAddKernelNode(&scaled, built, nullptr, 0, &kernel));
  OK(cudaGraphAddMemsetNode(&filled, built, nullptr, 0, &fill));
  OK(cudaGraphAddDependencies(built, &filled, &scaled, nullptr, 1));
  OK(cudaGraphInstantiate(&executable, built));
  factor = 3;
  OK(cudaGraphExecKernelNodeSetParams(executable, scaled, &kernel));
  OK(cudaGraphLaunch(executable, trunk));
  EXPECT(fetched(array + 31), 63);
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, built));
  OK(cudaGraphAddKernelNode(&scaled, outer, &child, 1, &kernel));
  OK(cudaGraphInstantiate(&executable, outer));
  OK(cudaGraphLaunch(executable, trunk));
  EXPECT(fetched(array + 31), 126);

  OK(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamSynchronize(trunk), cudaErrorStreamCaptureUnsupported);
  EXPECT(cudaStreamEndCapture(trunk, &built), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
}

__global__ void rotate_grid(int* array) {
  if (threadIdx.x == 0) array[blockIdx.x] = blockIdx.x;
  cg::this_grid().sync();
  if (threadIdx.x == 0) array[gridDim.x + blockIdx.x] = array[(blockIdx.x + 1) % gridDim.x];
}

__global__ void rotate_cluster(int* array) {
#if __CUDA_ARCH__ >= 900
  extern __shared__ int own[];
  const cg::cluster_group cluster = cg::this_cluster();
  own[0] = blockIdx.x;
  cluster.sync();
  array[blockIdx.x] = *cluster.map_shared_rank(own, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.sync();
#endif
}

__global__ void __launch_bounds__(128) bounded(int* array) { *array = 1; }

void launches() {
  int* array = zeros(1024);
  int sms = 0, blocks = 0;
  OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate_grid, 1024, 0));
  EXPECT(blocks, 2);
  void* arguments[] = {&array};
  EXPECT(cudaLaunchCooperativeKernel(rotate_grid, 2 * sms + 1, 1024, arguments), cudaErrorCooperativeLaunchTooLarge);
  OK(cudaLaunchCooperativeKernel(rotate_grid, sms, 32, arguments));
  EXPECT(fetched(array + sms + 4), 5);

  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {4, 1, 1};
  cudaLaunchConfig_t config = {8, 1, 100 << 10, nullptr, &cluster, 1};
  EXPECT(cudaLaunchKernelEx(&config, rotate_cluster, array), cudaErrorInvalidValue);
  EXPECT(cudaFuncSetAttribute(rotate_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, 228 << 10),
         cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(rotate_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, 100 << 10));
  OK(cudaLaunchKernelEx(&config, rotate_cluster, array));
  EXPECT(fetched(array + 7), 4);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate_cluster, 32, 100 << 10));
  EXPECT(blocks, 2);
  config.gridDim = 6;
  EXPECT(cudaLaunchKernelEx(&config, rotate_cluster, array), cudaErrorInvalidClusterSize);

  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, bounded));
  EXPECT(attributes.maxThreadsPerBlock, 128);
  EXPECT(attributes.binaryVersion, 90);
  bounded<<<1, 256>>>(array);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  add<<<1, 2048>>>(array, 1);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  add<<<0, 32>>>(array, 1);
  EXPECT(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT(cudaSetDevice(7), cudaErrorInvalidDevice);
  cudaGetLastError();
}

__global__ void greet() { printf("from block %d\n", blockIdx.x); }

void printing() {
  greet<<<1, 1>>>();
  std::printf("launched\n");
  OK(cudaDeviceSynchronize());
  std::printf("done\n");
}

__global__ void fail(int* array, int how) {
  if (how == 0) array[1L << 34] = 1;
  if (how == 1) *reinterpret_cast<int*>(reinterpret_cast<char*>(array) + how) = 1;
  assert(how != 2);
  if (how == 3) __trap();
  if (how == 4) array[100] = 1;
}

template <int kHow, cudaError_t kError>
void fault() {
  int* const array = zeros(1);
  fail<<<1, 1>>>(array, kHow);
  OK(cudaGetLastError());
  EXPECT(cudaDeviceSynchronize(), kError);
  EXPECT(cudaMemset(array, 0, 4), kError);
}

// These only print.

void describe() {
  cudaDeviceProp gpu;
  cudaFuncAttributes kernel;
  OK(cudaGetDeviceProperties(&gpu, 0));
  OK(cudaFuncGetAttributes(&kernel, add));
  std::printf("%d SMs, %d MiB of L2, %zu GiB, PTX %d\n", gpu.multiProcessorCount, gpu.l2CacheSize >> 20,
              gpu.totalGlobalMem >> 30, kernel.ptxVersion);
}

void benchmark() {
  int* const array = zeros(1 << 18);
  cudaEvent_t start, stop;
  OK(cudaEventCreate(&start));
  OK(cudaEventCreate(&stop));
  for (int launches = 1; launches <= 4; launches *= 2) {
    OK(cudaEventRecord(start));
    for (int launch = 0; launch < launches; ++launch) add<<<1024, 256>>>(array, 1);
    OK(cudaEventRecord(stop));
    OK(cudaEventSynchronize(stop));
    float milliseconds = 0;
    OK(cudaEventElapsedTime(&milliseconds, start, stop));
    std::printf("%.0f\n", milliseconds * 1e6);
  }
}

void many() {
  const int launches = std::atoi(std::getenv("LAUNCHES"));
  int* const array = zeros(32);
  for (int launch = 0; launch < launches; ++launch) add<<<1, 32>>>(array, 1);
  EXPECT(fetched(array), launches);
}

void textures() {
  cudaArray_t array;
  const cudaChannelFormatDesc format = {32, 0, 0, 0, cudaChannelFormatKindFloat};
  for (int attempt = 0; attempt < 2; ++attempt)
    std::printf("%s\n", cudaGetErrorName(cudaMallocArray(&array, &format, 4, 4)));
}

int main(int count, char** words) {
  return run_cases(count, words,
                   {{"memory", memory},
                    {"boxes", boxes},
                    {"symbols", symbols},
                    {"heap", heap},
                    {"streams", streams},
                    {"graphs", graphs},
                    {"launches", launches},
                    {"printing", printing},
                    {"stray", fault<0, cudaErrorIllegalAddress>},
                    {"misaligned", fault<1, cudaErrorMisalignedAddress>},
                    {"assertion", fault<2, cudaErrorAssert>},
                    {"trap", fault<3, cudaErrorLaunchFailure>},
                    {"overrun", fault<4, cudaSuccess>},
                    {"describe", describe},
                    {"benchmark", benchmark},
                    {"many", many},
                    {"textures", textures},
                    {"abort", std::abort}});
}
