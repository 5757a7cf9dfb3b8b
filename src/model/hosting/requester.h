// A request has no room to say whose it is. Where a policy below L1 wants to know, a message of kind `requester` goes
// just before it, with the same time, and takes no port.
#pragma once

#include <algorithm>

#include "model/hosting/hosted_policy.h"

namespace warpglass {

inline bool wants_requesters(const GpuConfig& gpu) {
  return std::ranges::any_of(std::array{&gpu.l2.replacement, &gpu.l2.prefetcher, &gpu.dram.scheduler,
                                        &gpu.dram.page_policy, &gpu.chip.observer},
                             [&](const Param<std::string>* choice) { return names_object(gpu, *choice); });
}

inline Message requester_message(const policy::Warp& warp) {
  return {.address = carrying(warp.block),
          .tag = MessageTag(warp.pc),
          .origin = static_cast<UnitId>(warp.sm),
          .amount = static_cast<uint16_t>(warp.slot << 8 | warp.number),
          .kind = MessageKind::requester};
}

// Before the fill that a slice's prefetch asks of the line's home.
inline constexpr Message kPrefetcherAsRequester = {.kind = MessageKind::requester, .sectors = kWholeLine};

inline bool names_prefetcher(const std::optional<Message>& requester) { return requester && requester->sectors != 0; }

inline std::optional<policy::Warp> warp_named_by(const std::optional<Message>& requester) {
  if (!requester || names_prefetcher(requester)) return std::nullopt;
  const uint32_t place = requester->amount;
  return policy::Warp{requester->node,   requester->carried(), place & 0xff,
                      requester->origin, place >> 8,           number_of(requester->tag)};
}

}  // namespace warpglass
