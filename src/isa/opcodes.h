#pragma once

#include <cstdint>
#include <string_view>

namespace warpglass {

// The kind of hardware that an instruction uses. It decides the cost in the model and what a trace records.
enum class OpClass : uint8_t {
  unknown,
  nop,
  fma,
  integer_multiply,
  alu,
  half,
  fp64,
  special_function,
  uniform,
  branch,
  special_register,
  warp_reduce,
  shuffle,
  mma,
  wgmma,
  async_commit,
  bulk_commit,
  dependency_wait,
  memory_barrier,
  proxy_fence,
  cache_control,
  register_budget,
  texture,
  // From here on, each execution carries a payload in the trace.
  constant_load,
  load,
  store,
  atomic,
  async_copy,
  remote_store,
  bulk_copy,
  mbarrier,
  async_copy_arrive,
  block_barrier,
  cluster_arrive,
  cluster_wait,
  warpgroup,
  sleep,
};

constexpr bool has_payload(OpClass op_class) { return op_class >= OpClass::constant_load; }

enum class Space : uint8_t {
  global,
  shared,  // of the executing block
  local,
  constant,
  remote_shared,  // of another block of the cluster, whose rank is in bits 24 to 31 of the address
  generic,        // decided by the address; never appears in a trace
  none,
};

std::string_view name_of(Space space);

struct OpcodeInfo {
  OpClass op_class = OpClass::unknown;
  Space space = Space::none;
};

// `mnemonic` is the part of the opcode before the first dot.
OpcodeInfo opcode_info(std::string_view mnemonic);

}  // namespace warpglass
