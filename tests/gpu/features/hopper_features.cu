// Small launches of Hopper's rarer features. Each runs in an NVTX range that names it,
// and is stored under that name in tests/data/launches.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>

#include "../../../examples/demo/support.cuh"

namespace cg = cooperative_groups;

constexpr int kTileWords = 1024;

struct Position {
  int at[5];
};

// A tile whose untouched words can be told from loaded ones.
struct alignas(1024) Tile {
  __device__ void prepare() {
    for (int i = threadIdx.x; i < kTileWords; i += blockDim.x) words[i] = 0x3c003c00 + i;
    if (threadIdx.x == 0) barrier.init(1);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
  }

  __device__ void dump(uint32_t* raw) const {
    for (int i = threadIdx.x; i < kTileWords; i += blockDim.x) raw[blockIdx.x * kTileWords + i] = words[i];
  }

  __device__ uint32_t address() const { return shared_address(words); }

  uint32_t words[kTileWords];
  Mbarrier barrier;
};

__device__ void finish_bulk_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ uint32_t in_block(uint32_t address, uint32_t rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

#define COMPLETES ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define TENSOR_OPERANDS(map, p)                                                                                        \
  "r"(tile.address()), "l"(&map), "r"(tile.barrier.address()), "r"(p.at[0]), "r"(p.at[1]), "r"(p.at[2]), "r"(p.at[3]), \
      "r"(p.at[4])
#define FOR_RANK(rank, dimensions, coordinates)                                                       \
  if (kRank == rank && !kStores)                                                                      \
    asm volatile("cp.async.bulk.tensor." dimensions COMPLETES " [%0], [%1, {" coordinates             \
                 "}], [%2];" ::TENSOR_OPERANDS(map, position)                                         \
                 : "memory");                                                                         \
  if (kRank == rank && kStores)                                                                       \
  asm volatile("cp.async.bulk.tensor." dimensions ".global.shared::cta.bulk_group [%1, {" coordinates \
               "}], [%0];" ::TENSOR_OPERANDS(map, position)                                           \
               : "memory")

template <int kRank, bool kStores>
__device__ void move_tile(Tile& tile, const CUtensorMap& map, Position position) {
  FOR_RANK(1, "1d", "%3");
  FOR_RANK(2, "2d", "%3, %4");
  FOR_RANK(3, "3d", "%3, %4, %5");
  FOR_RANK(4, "4d", "%3, %4, %5, %6");
  FOR_RANK(5, "5d", "%3, %4, %5, %6, %7");
}

// Loads a box, shows how it lies in shared memory, and stores it elsewhere in another tensor.
template <int kRank>
__global__ void tma_round_trip(const __grid_constant__ CUtensorMap in, const __grid_constant__ CUtensorMap out,
                               Position from, Position to, uint32_t bytes, uint32_t* raw) {
  __shared__ Tile tile;
  tile.prepare();
  if (threadIdx.x == 0) {
    tile.barrier.arrive_and_expect(bytes);
    move_tile<kRank, false>(tile, in, from);
  }
  tile.barrier.wait(0);
  tile.dump(raw);
  if (threadIdx.x != 0) return;
  move_tile<kRank, true>(tile, out, to);
  finish_bulk_stores();
}

__global__ void tma_reduce(const __grid_constant__ CUtensorMap halves, const __grid_constant__ CUtensorMap integers,
                           float* floats, uint32_t* words) {
  __shared__ Tile tile;
  tile.prepare();
  if (threadIdx.x != 0) return;
  asm volatile(
      "prefetch.tensormap [%1];"
      "cp.async.bulk.prefetch.tensor.2d.L2.global [%1, {%5, %5}];"
      "cp.async.bulk.prefetch.L2.global [%3], 512;"
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%1, {%5, %5}], [%0];"
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.max.bulk_group [%2, {%5, %5}], [%0];"
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%3], [%0], 512;"
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.xor.b32 [%4], [%0], 256;"
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.inc.u32 [%4 + 256], [%0], 256;" ::"r"(tile.address()),
      "l"(&halves), "l"(&integers), "l"(floats), "l"(words), "r"(8)
      : "memory");
  finish_bulk_stores();
}

template <int kRank>
__global__ void tma_im2col(const __grid_constant__ CUtensorMap in, Position from, uint32_t bytes, uint32_t* raw) {
  __shared__ Tile tile;
  tile.prepare();
  if (threadIdx.x == 0) {
    tile.barrier.arrive_and_expect(bytes);
    if (kRank == 3)
      asm volatile("cp.async.bulk.tensor.3d" COMPLETES
                   ".im2col [%0], [%1, {%3, %4, %5}], [%2], {%8};" ::TENSOR_OPERANDS(in, from),
                   "h"(uint16_t{1})
                   : "memory");
    if (kRank == 4)
      asm volatile("cp.async.bulk.tensor.4d" COMPLETES
                   ".im2col [%0], [%1, {%3, %4, %5, %6}], [%2], {%8, %9};" ::TENSOR_OPERANDS(in, from),
                   "h"(uint16_t{2}), "h"(uint16_t{1})
                   : "memory");
  }
  tile.barrier.wait(0);
  tile.dump(raw);
}

// Every block receives a box, a run of bytes and a piece of its neighbour's shared memory.
__global__ void __cluster_dims__(4)
    tma_multicast(const __grid_constant__ CUtensorMap in, const int* run, uint32_t* raw) {
  __shared__ Tile tile;
  const cg::cluster_group cluster = cg::this_cluster();
  const uint32_t rank = cluster.block_rank(), next = (rank + 1) % 4, barrier = tile.barrier.address();
  tile.prepare();
  tile.words[960 + threadIdx.x] = rank * 1000 + threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  cluster.sync();
  if (threadIdx.x == 0) {
    tile.barrier.arrive_and_expect(1024 + 512 + 256);
    if (rank == 0)
      asm volatile("cp.async.bulk.tensor.2d" COMPLETES
                   ".multicast::cluster [%0], [%1, {%3, %3}], [%2], %4;" ::"r"(tile.address()),
                   "l"(&in), "r"(barrier), "r"(blockIdx.x * 2), "h"(uint16_t{15})
                   : "memory");
    if (rank % 2 == 0)
      asm volatile("cp.async.bulk" COMPLETES
                   ".multicast::cluster [%0], [%1], 512, [%2], %3;" ::"r"(tile.address() + 1024),
                   "l"(run + 16 * rank), "r"(barrier), "h"(static_cast<uint16_t>(3 << rank))
                   : "memory");
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(
                     in_block(tile.address() + 2048, next)),
                 "r"(tile.address() + 3840), "r"(in_block(barrier, next))
                 : "memory");
  }
  tile.barrier.wait(0);
  tile.dump(raw);
  cluster.sync();
}

__global__ void __cluster_dims__(4) remote_shared(uint32_t* raw) {
  __shared__ Tile tile;
  const cg::cluster_group cluster = cg::this_cluster();
  const uint32_t rank = cluster.block_rank(), next = (rank + 1) % 4;
  tile.prepare();
  tile.words[threadIdx.x] = rank * 1000 + threadIdx.x;
  cluster.sync();
  uint32_t* const remote = cluster.map_shared_rank(tile.words, next);
  const uint4 loaded = reinterpret_cast<const uint4*>(remote)[threadIdx.x % 16];
  reinterpret_cast<uint2*>(remote + 128)[threadIdx.x] = {loaded.x + loaded.w, loaded.y};
  atomicAdd(cluster.map_shared_rank(tile.words, threadIdx.x % 4) + 300, loaded.z);
  if (threadIdx.x == 0) tile.barrier.arrive_and_expect(4 * blockDim.x);
  asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];" ::"r"(
                   in_block(tile.address() + 2048 + 4 * threadIdx.x, next)),
               "r"(rank + 7), "r"(in_block(tile.barrier.address(), next))
               : "memory");
  tile.barrier.wait(0);
  cluster.sync();
  tile.dump(raw);
}

// The first round's copies count as the threads' arrivals; the second's add arrivals of their own.
__global__ void cp_async_mbarrier(const int4* x, int4* y) {
  __shared__ int4 copied[2][64];
  __shared__ Mbarrier barrier;
  if (threadIdx.x == 0) barrier.init(blockDim.x);
  __syncthreads();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.mbarrier.arrive.noinc.shared.b64 [%2];" ::"r"(
                   shared_address(&copied[0][threadIdx.x])),
               "l"(x + threadIdx.x), "r"(barrier.address())
               : "memory");
  barrier.wait(0);
  y[threadIdx.x] = copied[0][63 - threadIdx.x];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %3; cp.async.mbarrier.arrive.shared.b64 [%2];" ::"r"(
                   shared_address(&copied[1][threadIdx.x])),
               "l"(x + 64 + threadIdx.x), "r"(barrier.address()), "r"(threadIdx.x % 17)
               : "memory");
  barrier.arrive();
  barrier.wait(1);
  y[64 + threadIdx.x] = copied[1][63 - threadIdx.x];
}

__global__ void grid_sync(int* values) {
  const cg::grid_group grid = cg::this_grid();
  const int self = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    const int other = __ldcg(values + (self + 100) % grid.size());
    grid.sync();
    values[self] = other * 3 + round;
    grid.sync();
  }
}

#define EIGHT(kind, d) kind(d[0]), kind(d[1]), kind(d[2]), kind(d[3]), kind(d[4]), kind(d[5]), kind(d[6]), kind(d[7])
#define WGMMA(shape_and_types, tail)                                                     \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." shape_and_types \
               " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1" tail                       \
               "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"     \
               : EIGHT("+r", sums)                                                       \
               : "l"(a), "l"(b)                                                          \
               : "memory")

enum class Product { half, half_transposed, int8 };

// One product for each way to lay out shared memory: unswizzled, and swizzled by 128, 64 and 32 bytes.
template <Product kProduct>
__global__ void wgmma_layouts(const uint32_t* data, uint32_t* results) {
  __shared__ alignas(1024) uint32_t words[6144];
  for (int i = threadIdx.x; i < 6144; i += blockDim.x) words[i] = data[i % 509];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
#pragma unroll 1
  for (int swizzle = 0; swizzle < 4; ++swizzle) {
    const uint64_t a = matrix_descriptor(words, 2048, 1024, swizzle);
    const uint64_t b = matrix_descriptor(words + 4096, 1024, 2048, swizzle);
    uint32_t sums[8] = {};
    if (kProduct == Product::half) WGMMA("m64n16k16.f32.f16.f16", ", 1, 1, 0, 0");
    if (kProduct == Product::half_transposed) WGMMA("m64n16k16.f32.f16.f16", ", 1, -1, 1, 1");
    if (kProduct == Product::int8) WGMMA("m64n16k32.s32.s8.u8", "");
    for (int i = 0; i < 8; ++i) results[(swizzle * 8 + i) * blockDim.x + threadIdx.x] = sums[i];
  }
}

template <class Launch>
void run(const char* name, const Launch& launch) {
  nvtxRangePushA(name);
  launch();
  nvtxRangePop();
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

constexpr CUtensorMapDataType kHalf = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
constexpr size_t kTensorElements = 8192;

half* input() { return upload<half>(kTensorElements, 509); }
uint32_t* raw_tiles(int blocks = 1) { return fresh<uint32_t>(blocks * kTileWords); }

// Both boxes hang over their tensors' edges.
template <int kRank>
void round_trip(const char* name, const Tiling& tiling) {
  uint32_t bytes = sizeof(half);
  for (int i = 0; i < kRank; ++i) bytes *= (tiling.box[i] + tiling.steps[i] - 1) / tiling.steps[i];
  const CUtensorMap in = tensor_map(input(), kHalf, tiling),
                    out = tensor_map(fresh<half>(kTensorElements), kHalf, tiling);
  run(name, [&] {
    tma_round_trip<kRank><<<1, 64>>>(in, out, {{-8, 1, -1, 1, 0}}, {{16, 2, 1, 0, 1}}, bytes, raw_tiles());
  });
}

template <int kRank>
void im2col(const char* name, const Tiling& tiling, Position from) {
  constexpr int kChannels = 16, kPixels = 40;
  const int corners[] = {-1, -1};
  CUtensorMap in;
  CHECK(cuTensorMapEncodeIm2col(&in, kHalf, kRank, input(), tiling.sizes.data(), tiling.strides(sizeof(half)).data(),
                                corners, corners, kChannels, kPixels, tiling.steps.data(),
                                CU_TENSOR_MAP_INTERLEAVE_NONE, tiling.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                tiling.fill));
  run(name, [&] { tma_im2col<kRank><<<1, 64>>>(in, from, kChannels * kPixels * sizeof(half), raw_tiles()); });
}

template <Product kProduct>
void products(const char* name) {
  const auto* const data = reinterpret_cast<const uint32_t*>(upload<half>(1024, 1021, 1.0f / 64));
  run(name, [&] { wgmma_layouts<kProduct><<<1, 128>>>(data, fresh<uint32_t>(4 * 8 * 128)); });
}

int main() {
  int* values = upload<int>(8 * 64, 509);
  void* arguments[] = {&values};
  run("grid_sync", [&] { CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid_sync), 8, 64, arguments)); });
  run("cp_async_mbarrier",
      [] { cp_async_mbarrier<<<1, 64>>>(reinterpret_cast<int4*>(upload<int>(512, 509)), fresh<int4>(128)); });
  run("remote_shared", [] { remote_shared<<<8, 64>>>(raw_tiles(8)); });
  products<Product::half>("wgmma_layouts");
  products<Product::half_transposed>("wgmma_transposed");
  products<Product::int8>("wgmma_int8");

  round_trip<1>("tma_rank1", {{72}, {64}});
  round_trip<2>("tma_rank2", {{40, 9}, {32, 9}});
  round_trip<3>("tma_rank3_swizzle32", {{24, 5, 4}, {16, 4, 4}, CU_TENSOR_MAP_SWIZZLE_32B});
  round_trip<4>("tma_rank4_swizzle64", {{40, 4, 3, 3}, {32, 3, 3, 2}, CU_TENSOR_MAP_SWIZZLE_64B});
  round_trip<5>("tma_rank5_swizzle128", {{72, 3, 2, 3, 2}, {64, 2, 2, 2, 2}, CU_TENSOR_MAP_SWIZZLE_128B});
  round_trip<2>("tma_nan_fill",
                {{40, 9}, {32, 9}, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA});

  const CUtensorMap halves = tensor_map(input(), kHalf, {{48, 20}, {32, 16}});
  const CUtensorMap integers = tensor_map(upload<int>(1024), CU_TENSOR_MAP_DATA_TYPE_INT32, {{32, 20}, {16, 16}});
  run("tma_multicast", [&] { tma_multicast<<<8, 64>>>(halves, upload<int>(256, 509), raw_tiles(8)); });
  run("tma_reduce", [&] {
    tma_reduce<<<2, 64>>>(halves, integers, upload<float>(128), reinterpret_cast<uint32_t*>(upload<int>(128)));
  });
  im2col<3>("tma_im2col_rank3", {{32, 11, 4}}, {{8, 2, 0}});
  im2col<4>("tma_im2col_rank4", {{32, 5, 4, 3}, {}, CU_TENSOR_MAP_SWIZZLE_32B}, {{8, 1, 0, 1}});

  round_trip<2>("tma_narrow_swizzle", {{40, 9}, {32, 9}, CU_TENSOR_MAP_SWIZZLE_128B});
  round_trip<3>("tma_element_steps",
                {{40, 9, 7}, {32, 8, 6}, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE, {1, 2, 3}});
}
