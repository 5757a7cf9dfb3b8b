// Gathers, scatters and searches. Indices come from a hash, so that a capture need not store them.
#include "workload.h"

namespace {

__global__ void gather(const float* table, unsigned mask, float* out) {
  float sum = 0;
  for (int i = 0; i < 4; ++i) sum += table[scramble(thread_index() * 4 + i) & mask];
  if (sum < 0) out[0] = sum;
}

void run_gather(unsigned words) { measured(gather, 2048, 256, periodic<float>(words), words - 1, zeros<float>(1)); }

const Workload near_gather("gather_in_l2", Set::tuning, [] { run_gather(1 << 20); });
const Workload far_gather("gather_from_dram", Set::tuning, [] { run_gather(1 << 25); });

__global__ void scatter_count(int* counts, unsigned mask) { atomicAdd(counts + (scramble(thread_index()) & mask), 1); }

const Workload wide_scatter("scatter_wide", Set::tuning,
                            [] { measured(scatter_count, 4096, 256, zeros<int>(1 << 18), (1 << 18) - 1); });
const Workload hot_scatter("scatter_hot", Set::tuning,
                           [] { measured(scatter_count, 1024, 256, zeros<int>(2048), 2047); });

// A vertex looks for a parent in the frontier. Degrees are skewed, from 2 to 65.
__global__ void search_level(const char* before, char* after, unsigned mask) {
  const unsigned vertex = thread_index(), degree = 1 + (64 >> scramble(vertex) % 7);
  bool reached = before[vertex];
  for (unsigned edge = 0; edge < degree && !reached; ++edge) reached = before[scramble(vertex * 64 + edge) & mask];
  after[vertex] = reached;
}

const Workload breadth_first("breadth_first", Set::tuning, [] {
  constexpr int vertices = 1 << 17;
  char *even = periodic<char>(vertices, 1.0f / 100, 102), *odd = zeros<char>(vertices);
  measured(search_level, vertices / 256, 256, even, odd, vertices - 1);
  measured(search_level, vertices / 256, 256, odd, even, vertices - 1);
});

__global__ void binary_search(const int* sorted, int count, int* out) {
  const int key = scramble(thread_index()) % (sorted[count - 1] + 1);
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == count) *out = low;
}

const Workload search("binary_search", Set::tuning, [] {
  constexpr int count = 1 << 22;
  measured(binary_search, 1024, 128, periodic<int>(count, 1, 1 << 30, 64), count, zeros<int>(1));
});

__global__ void insert_keys(unsigned* slots, unsigned mask) {
  unsigned slot = scramble(thread_index());
  while (atomicCAS(slots + (slot & mask), 0, 1)) ++slot;
}

const Workload hash_table("hash_insert", Set::tuning,
                          [] { measured(insert_keys, 512, 256, zeros<unsigned>(1 << 18), (1 << 18) - 1); });

// Neighbours lie within 512 places, as after a spatial sort.
__global__ void pair_forces(const float4* atoms, unsigned mask, float* energy) {
  const float4 own = atoms[thread_index()];
  float sum = 0;
  for (int i = 0; i < 48; ++i) {
    const float4 other = atoms[(thread_index() + scramble(thread_index() * 48 + i) % 512) & mask];
    const float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z, square = x * x + y * y + z * z + 0.1f;
    if (square > 0.6f) continue;
    const float sixth = 1 / (square * square * square);
    sum += sixth * (sixth - 1) + other.w * rsqrtf(square);
  }
  energy[thread_index()] = sum;
}

const Workload molecules("pair_forces", Set::tuning, [] {
  constexpr int atoms = 1 << 16;
  measured(pair_forces, atoms / 128, 128, reinterpret_cast<float4*>(periodic<float>(4 * atoms)), atoms - 1,
           zeros<float>(atoms));
});

}  // namespace
