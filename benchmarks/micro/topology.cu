// What the driver says of the chip, and how its SMs are grouped.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "device.cuh"
#include "probe.h"
#include "topology.h"

namespace {

__global__ void record_sm(uint32_t* out) {
  spin(2000 + blockIdx.x * 7919 % 3000);
  out[blockIdx.x] = sm_id();
}

// An atomic always travels to its line's home, where a load would leave a copy nearby.
__global__ void time_atomics(uint32_t* word, uint32_t* out) {
  spin(blockIdx.x * 20000);
  uint32_t offset = atomicAdd(word, 0);
  store_shared(shared_base(), offset);
  const uint32_t start = now();
  for (int i = 0; i < 16; ++i) offset = atomicOr(word + offset, offset);
  store_shared(shared_base(), offset);
  out[sm_id()] = (now() - start) / 16;
}

Samples distances() {
  for (int pass = 0; pass < 2; ++pass) {
    run(time_atomics, {sm_count(), 1, kWholeSm}, reinterpret_cast<uint32_t*>(arena()), results());
  }
  return read_results(sm_count());
}

std::vector<Sms> find_groups() {
  Sms group(sm_count());
  std::iota(group.begin(), group.end(), 0);
  for (const int cluster : {2, 4, 8}) {
    constexpr int kBlocks = 4096;
    run(record_sm, {kBlocks, 1, kWholeSm, cluster}, results());
    const Samples sm = read_results(kBlocks);
    for (int block = 0; block < kBlocks; ++block) {
      const int from = group.at(sm[block]), to = group.at(sm[block - block % cluster]);
      std::replace(group.begin(), group.end(), from, to);
    }
  }
  std::map<int, Sms> members;
  for (int sm = 0; sm < sm_count(); ++sm) members[group[sm]].push_back(sm);
  std::vector<Sms> groups;
  for (auto& entry : members) groups.push_back(entry.second);
  std::stable_sort(groups.begin(), groups.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
  return groups;
}

// The SM of each block of a launch that finds the GPU empty.
const Probe first_wave("first_wave", [] {
  const auto sms_of = [](int blocks) {
    run(record_sm, {blocks, 128}, results());
    return read_results(blocks);
  };
  report("half_a_round", sms_of(sm_count() / 2));
  const Samples sms = sms_of(sm_count() * 8);
  report("eight_rounds", sms);
  Samples periods;
  for (size_t block = 1, last = 0; block < sms.size(); ++block) {
    if (sms[block] == sms[0]) periods.push_back(block - std::exchange(last, block));
  }
  report("period_of_first_sm", periods);
});

const Probe probe("chip", [] {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  report_text("name", device.name);
  report("architecture", device.major * 10 + device.minor);
  report("sms", device.multiProcessorCount);
  report("warps", device.maxThreadsPerMultiProcessor / 32);
  report("blocks", device.maxBlocksPerMultiProcessor);
  report("registers", device.regsPerMultiprocessor);
  report("reserved_shared_bytes", device.reservedSharedMemPerBlock);
  report("l2_bytes", device.l2CacheSize);
  report("dram_bits", device.memoryBusWidth);
  report("dram_mhz", attribute(cudaDevAttrMemoryClockRate) / 1e3);
  report("top_sm_mhz", attribute(cudaDevAttrClockRate) / 1e3);
  Samples sizes;
  for (const Sms& group : cluster_groups()) sizes.push_back(group.size());
  report("group_sizes", sizes);
  const Sms sms = all_sms();
  report("sms_by_group", Samples(sms.begin(), sms.end()));
  report("atomic_latency_by_sm", distances());
});

}  // namespace

const std::vector<Sms>& cluster_groups() {
  static const std::vector<Sms> groups = find_groups();
  return groups;
}

Sms all_sms() {
  Sms sms;
  for (const Sms& group : cluster_groups()) sms.insert(sms.end(), group.begin(), group.end());
  return sms;
}

Sms partition_sms(bool near) {
  static const Samples distance = distances();
  const Samples points = percentiles(distance);
  Sms sms;
  for (const int sm : all_sms()) {
    if ((distance[sm] <= (points[2] + points[18]) / 2) == near) sms.push_back(sm);
  }
  return sms;
}
