// What a sub-core must have free to issue an instruction. Those with a fixed interval are rows of gpu/pipes.def.
#pragma once

#include <array>

#include "gpu/gpu_config.h"
#include "model/counters.h"

namespace warpglass {

enum class Pipe : uint8_t {
  none,
#define PIPE(name, ...) name,
#include "gpu/pipes.def"
  tensor,
  wgmma,
  shared_queue,
  global_queue
};

enum class PipeKind : uint8_t {
  none,
  arithmetic,  // reads its operands from the register banks at issue
  queued,      // takes pipe.special_queue instructions ahead, and signals their results by scoreboard
  uniform,
  branch,
  tensor,
  wgmma,   // opened by the WgmmaUnit
  memory,  // opened by the LoadStoreUnit
};

struct PipeInfo {
  const char* name;
  PipeKind kind;
  Param<int> PipeConfig::*interval = nullptr;  // null where it depends on the instruction
  Counter busy = Counter::count;               // that for one without a counter
};

inline constexpr PipeInfo kPipeTable[] = {{"none", PipeKind::none},
#define PIPE(name, kind, ...) {#name, PipeKind::kind, &PipeConfig::name##_interval, Counter::busy_##name},
#include "gpu/pipes.def"
                                          {"tensor", PipeKind::tensor, nullptr, Counter::busy_tensor},
                                          {"wgmma", PipeKind::wgmma},
                                          {"shared_queue", PipeKind::memory},
                                          {"global_queue", PipeKind::memory}};
inline constexpr int kPipes = std::size(kPipeTable);

constexpr const PipeInfo& info_of(Pipe pipe) { return kPipeTable[static_cast<int>(pipe)]; }

// Costs a shift of a constant, since every instruction asks.
template <PipeKind... kKinds>
constexpr bool is_of_kind(Pipe pipe) {
  constexpr uint64_t kMask = [] {
    uint64_t mask = 0;
    for (int index = 0; index < kPipes; ++index) mask |= uint64_t{((kPipeTable[index].kind == kKinds) || ...)} << index;
    return mask;
  }();
  return (kMask >> static_cast<int>(pipe) & 1) != 0;
}

// By pipe, how many queued ones come before it; last, how many there are.
inline constexpr auto kQueuedPipesBefore = [] {
  std::array<uint8_t, kPipes + 1> counts = {};
  for (int index = 0; index < kPipes; ++index)
    counts[index + 1] = counts[index] + (kPipeTable[index].kind == PipeKind::queued ? 1 : 0);
  return counts;
}();

}  // namespace warpglass
