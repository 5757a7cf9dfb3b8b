#include "emu/machine/launch.h"

#include <cstring>

namespace warpglass::emu {

ConstantBanks constant_banks_of(const Snapshot& snapshot, uint32_t sms) {
  const LaunchShape& shape = snapshot.header.shape;
  ConstantBanks banks = snapshot.constant_banks;
  std::string& bank = banks[0];
  bank.resize(kParametersOffset);
  bank += snapshot.parameters;
  bank.resize(kConstantBankSize);
  const auto put = [&](size_t offset, auto value) { std::memcpy(&bank[offset], &value, sizeof value); };
  const Dim3 cluster = shape.cluster_size();
  put(0x0, shape.block);
  put(0xc, shape.grid);
  put(0x18, kSharedWindow);
  put(0x20, kLocalWindow);
  put(0x28, kStackTop);
  put(0x2c, shape.dynamic_shared_bytes);
  if (shape.cooperative) {
    put(0x44, std::rotl(kGridWorkspaceAddress, 32));  // high word first
    put(0x110, 1);
  }
  put(0xc0, kParameterBankAddress);
  put(0xd0, kConstantVariablesAddress);
  put(0x10c, sms);
  put(0x114, kReservedSharedBytes);
  put(0x13c, kReservedSharedBytes + shape.shared_bytes());
  put(0x140, shape.cluster ? 1 : 0);
  put(0x144, cluster);
  put(0x150, std::array{1.0F / cluster.x, 1.0F / cluster.y, 1.0F / cluster.z});
  put(0x15c, shape.grid_in_clusters());
  put(0x16c, 1 << kRankShift);
  put(0x170, kSharedWindow);
  put(0x188, shape.blocks_per_cluster());
  put(0x198, kParameterBankAddress + kParametersOffset);
  put(0x1a0, kParameterBankAddress + kParametersOffset + snapshot.parameters.size());
  return banks;
}

std::vector<ThreadIndices> thread_indices_of(const LaunchShape& shape) {
  std::vector<ThreadIndices> warps(shape.warps_per_block());
  for (uint32_t thread = 0; thread < shape.block.count(); ++thread) {
    const auto position = std::bit_cast<std::array<uint32_t, 3>>(shape.block.position_of(thread));
    for (int axis = 0; axis < 3; ++axis) warps[thread / kWarpLanes][axis][thread % kWarpLanes] = position[axis];
  }
  return warps;
}

}  // namespace warpglass::emu
