// The tensor memory accelerator: one command's latency, and sustained rates by the shape of the box.
#include <cuda.h>

#include "device.cuh"
#include "probe.h"

namespace {

enum Command { kLoad, kBulkLoad, kMulticast, kStore };

// Boxes tile a matrix whose rows are 1 KiB apart. Each cluster has `kRowsEach` rows of its own.
constexpr uint32_t kPitch = 1024, kRowsEach = 128;

CUtensorMap map_of(uint32_t row_bytes, uint32_t rows) {
  void* encode;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {kPitch / 4, 65536}, strides[] = {kPitch};
  const cuuint32_t box_sizes[] = {row_bytes / 4, rows}, steps[] = {1, 1};
  CUtensorMap map;
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, arena(), sizes, strides, box_sizes, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      row_bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

constexpr int kTmaRounds = 8;

template <Command command>
DEVICE void issue(const CUtensorMap& map, const char* bytes, uint32_t size, uint32_t x, uint32_t y, uint32_t tile,
                  uint32_t barrier, uint16_t receivers) {
  if (command == kLoad) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2,%3}], [%4];" ::"r"(
            tile),
        "l"(&map), "r"(x), "r"(y), "r"(barrier)
        : "memory");
  } else if (command == kMulticast) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, "
        "{%2,%3}], [%4], %5;" ::"r"(tile),
        "l"(&map), "r"(x), "r"(y), "r"(barrier), "h"(receivers)
        : "memory");
  } else if (command == kBulkLoad) {
    load_bulk(tile, bytes, size, barrier);
  } else {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1,%2}], [%3];" ::"l"(&map), "r"(x),
                 "r"(y), "r"(tile)
                 : "memory");
  }
}

// Each round issues `commands` and waits for them all. Leaves the time to issue and the time to finish.
// The shape is fixed at compile time, or address arithmetic would take longer than a command.
template <Command command, uint32_t row_bytes, uint32_t rows, uint32_t commands, uint32_t cluster>
__global__ void run_commands(const __grid_constant__ CUtensorMap map, const char* base, uint32_t* out) {
  constexpr uint32_t kBytes = row_bytes * rows;
  const uint32_t barrier = shared_base(), first_row = blockIdx.x / cluster * kRowsEach;
  const char* const own = base + first_row * kPitch;
  if (elected()) init_barrier(barrier, 1);
#pragma unroll 1
  for (int round = 0; round < kTmaRounds; ++round) {
    if (command <= kMulticast && elected()) arrive_expecting(barrier, kBytes * commands * cluster);
    if (command == kMulticast) cluster_sync();
    __syncwarp();
    const uint32_t start = now();
    if (elected()) {
#pragma unroll 8
      for (uint32_t i = 0; i < commands; ++i) {
        const uint32_t across = (i * cluster + blockIdx.x % cluster) * row_bytes, offset = i * kBytes % (128 * KiB);
        issue<command>(map, own + offset, kBytes, across % kPitch / 4, first_row + across / kPitch * rows % kRowsEach,
                       barrier + 1024 + offset, barrier, (1 << cluster) - 1);
      }
    }
    const uint32_t issued = now();
    if (command <= kMulticast) wait(barrier, round % 2);
    if (command == kStore) asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
    const uint32_t finished = now();
    out[blockIdx.x * 2 * kTmaRounds + round] = issued - start;
    out[(blockIdx.x * 2 + 1) * kTmaRounds + round] = finished - start;
    if (command == kStore) spin(3000);
  }
  if (command == kMulticast) cluster_sync();
}

// By round, of the mean block.
struct Times {
  Samples issue = Samples(kTmaRounds), finish = Samples(kTmaRounds);
};

template <Command command, uint32_t row_bytes, uint32_t rows, uint32_t commands, uint32_t cluster = 1>
Times times(int blocks = cluster, const char* profiled_as = nullptr) {
  const auto kernel = run_commands<command, row_bytes, rows, commands, cluster>;
  const Shape shape{blocks, 32, kWholeSm, cluster > 1 ? cluster : 0};
  const CUtensorMap map = map_of(row_bytes, rows);
  profiled_as ? run_profiled(profiled_as, kernel, shape, map, arena(), results())
              : run(kernel, shape, map, arena(), results());
  const Samples words = read_results(blocks * 2 * kTmaRounds);
  Times each;
  for (size_t i = 0; i < words.size(); ++i)
    (i / kTmaRounds % 2 ? each.finish : each.issue)[i % kTmaRounds] += words[i] / blocks;
  return each;
}

constexpr uint32_t kStreamBytes = 768 * KiB;

template <Command command, uint32_t row_bytes, uint32_t rows, uint32_t cluster = 1>
void report_rate(const std::string& name, int chip = sm_count()) {
  const auto rate = [](int blocks) {
    return double(kStreamBytes) * blocks /
           median(times<command, row_bytes, rows, kStreamBytes / row_bytes / rows / cluster, cluster>(blocks).finish);
  };
  report(label(name + ".sm_bytes_row", row_bytes), rate(cluster) / cluster);
  report(label(name + ".chip_bytes_row", row_bytes), rate(chip));
}

template <Command command>
void report_command(const std::string& name) {
  const Times one = times<command, 128, 1, 1>();
  report(name + ".issue", median(one.issue));
  report(name + ".latency", median(one.finish));
  report(name + ".latency_8_kib", median(times<command, 128, 64, 1>().finish));
  report(name + ".issue_4_of_8_kib", median(times<command, 128, 64, 4>().issue));
  report(name + ".issue_32_of_8_kib", median(times<command, 128, 64, 32>().issue));
  report(name + ".small_command_interval", (median(times<command, 128, 1, 512>().finish) - median(one.finish)) / 511);
  report_rate<command, 128, 128>(name);
  if constexpr (command != kBulkLoad) {
    report_rate<command, 16, 128>(name);
    report_rate<command, 32, 128>(name);
    report_rate<command, 64, 128>(name);
    report_rate<command, 1024, 16>(name);
  }
}

const Probe rates("tma", [] {
  report_command<kLoad>("load");
  report_command<kBulkLoad>("bulk_load");
  report_command<kStore>("store");
  report("multicast_2.latency", median(times<kMulticast, 128, 1, 1, 2>().finish));
  report_rate<kMulticast, 128, 64, 2>("multicast_2");
  // Not every SM can join a cluster of four.
  report_rate<kMulticast, 128, 64, 4>("multicast_4", sm_count() * 7 / 32 * 4);
});

// The first round fetches the descriptor, which the bulk copy does without.
const Probe first_command("tma_first", [] {
  report("load.sm", times<kLoad, 128, 1, 1>(1, "load.sm").finish);
  report("load.chip", times<kLoad, 128, 1, 1>(sm_count(), "load.chip").finish);
  report("bulk_load.sm", times<kBulkLoad, 128, 1, 1>(1, "bulk_load.sm").finish);
  report("bulk_load.chip", times<kBulkLoad, 128, 1, 1>(sm_count(), "bulk_load.chip").finish);
});

}  // namespace
