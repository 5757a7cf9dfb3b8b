// Kernels of data analysis and graph codes.
#include "workload.h"

namespace {

__global__ void assign_clusters(const float* points, const float* centres, int count, int* nearest) {
  constexpr int kFeatures = 12, kClusters = 24;
  __shared__ float shared_centres[kClusters * kFeatures];
  for (int i = threadIdx.x; i < kClusters * kFeatures; i += blockDim.x) shared_centres[i] = centres[i];
  float own[kFeatures], least = 1e30f;
  for (int feature = 0; feature < kFeatures; ++feature) own[feature] = points[feature * count + thread_index()];
  __syncthreads();
  int best = 0;
  for (int cluster = 0; cluster < kClusters; ++cluster) {
    float square = 0;
    for (int feature = 0; feature < kFeatures; ++feature) {
      const float apart = own[feature] - shared_centres[cluster * kFeatures + feature];
      square += apart * apart;
    }
    if (square < least) least = square, best = cluster;
  }
  nearest[thread_index()] = best;
}

const Workload clusters("k_means", Set::aside, [] {
  constexpr int count = 1 << 18;
  measured(assign_clusters, count / 256, 256, periodic<float>(12 * count), periodic<float>(288, 0.03f, 31), count,
           zeros<int>(count));
});

// One row a warp, of 16 to 111 entries that lie within 4,096 columns of the diagonal.
__global__ void banded_product(const double* values, const double* x, unsigned mask, double* y) {
  const unsigned row = thread_index() / 32, length = 16 + scramble(row % 509) % 96;
  double sum = 0;
  for (unsigned entry = threadIdx.x % 32; entry < length; entry += 32)
    sum += values[row * 112 + entry] * x[(row + entry * 36 + scramble(row % 509 + entry) % 36) & mask];
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

const Workload banded("banded_product", Set::aside, [] {
  constexpr int rows = 1 << 15;
  measured(banded_product, rows / 4, 128, periodic<double>(112 * rows), periodic<double>(rows), rows - 1,
           zeros<double>(rows));
});

// Keeps the rows that pass a filter, with one atomic for each block.
__global__ void select_rows(const int* keys, int* kept, int* count) {
  __shared__ int in_block, base;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  const bool passes = keys[thread_index()] < 6;
  const unsigned passing = __ballot_sync(~0u, passes), lane = threadIdx.x % 32;
  const int of_warp = __shfl_sync(~0u, lane == 0 ? atomicAdd(&in_block, __popc(passing)) : 0, 0);
  __syncthreads();
  if (threadIdx.x == 0) base = atomicAdd(count, in_block);
  __syncthreads();
  if (passes) kept[base + of_warp + __popc(passing & ((1u << lane) - 1))] = 1;
}

const Workload selection("select_rows", Set::aside, [] {
  constexpr int rows = 3 << 20;
  measured(select_rows, rows / 512, 512, periodic<int>(rows, 1), zeros<int>(rows), zeros<int>(1));
});

// Complete trees of depth 10, each node a feature and a threshold.
__global__ void walk_forest(const int2* nodes, const int* samples, int trees, int* votes) {
  const int* const sample = samples + thread_index() * 16;
  int sum = 0;
  for (int tree = 0; tree < trees; ++tree) {
    int node = 1;
    while (node < 1024) {
      const int2 test = nodes[tree * 1024 + node];
      node = 2 * node + (sample[test.x % 16] > test.y);
    }
    sum += node % 2;
  }
  votes[thread_index()] = sum;
}

const Workload forest("decision_forest", Set::aside, [] {
  constexpr int samples = 1 << 15, trees = 12;
  measured(walk_forest, samples / 128, 128, reinterpret_cast<int2*>(periodic<int>(2048 * trees, 1, 251)),
           periodic<int>(16 * samples, 1, 241), trees, zeros<int>(samples));
});

__global__ void relax_paths(int* distances, int n, int via) {
  const int from = blockIdx.y * 16 + threadIdx.y, to = blockIdx.x * 16 + threadIdx.x;
  const int through = distances[from * n + via] + distances[via * n + to];
  if (through < distances[from * n + to]) distances[from * n + to] = through;
}

const Workload paths("shortest_paths", Set::aside, [] {
  constexpr int n = 1408;
  measured(relax_paths, dim3(n / 16, n / 16), dim3(16, 16), periodic<int>(n * n, 1), n, 5);
});

// Rounds of add, rotate and exclusive or.
__global__ void stretch_keys(int rounds, unsigned* digests) {
  unsigned a = thread_index() % 61, b = 1, c = 2, d = 3;
  for (int round = 0; round < rounds; ++round) {
    a += b, d = __funnelshift_l(d ^ a, d ^ a, 16);
    c += d, b = __funnelshift_l(b ^ c, b ^ c, 12);
    a += b, d = __funnelshift_l(d ^ a, d ^ a, 8);
    c += d, b = __funnelshift_l(b ^ c, b ^ c, 7);
  }
  digests[thread_index()] = a ^ b ^ c ^ d;
}

const Workload stretching("key_stretching", Set::aside,
                          [] { measured(stretch_keys, 48, 128, 22000, zeros<unsigned>(48 * 128)); });

__global__ void random_walks(const unsigned* labels, unsigned mask, int steps, unsigned* ends) {
  unsigned vertex = thread_index();
  for (int step = 0; step < steps; ++step) vertex = scramble(vertex + labels[vertex & mask]);
  ends[thread_index()] = vertex;
}

const Workload walks("random_walks", Set::aside, [] {
  constexpr unsigned vertices = 1 << 24;
  measured(random_walks, 64, 64, periodic<unsigned>(vertices, 1), vertices - 1, 200, zeros<unsigned>(4096));
});

}  // namespace
