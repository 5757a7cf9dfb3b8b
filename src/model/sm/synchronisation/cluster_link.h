// Messages between the blocks of a cluster. They pass through the GPC without waiting there.
#pragma once

#include "model/sm/sm_context.h"

namespace warpglass {

inline constexpr uint32_t kSharedOffsetMask = 0xffffff;

inline uint32_t rank_in(uint32_t cluster_address) { return cluster_address >> 24; }
inline uint32_t shared_offset_in(const Message& message) { return message.carried() & kSharedOffsetMask; }

// The address holds the cluster's number above `shared_offset`, so that a message that outlives its cluster is dropped.
inline void send_to_block(const SmContext& context, const Block& from, uint32_t rank, uint32_t shared_offset,
                          Cycle departure, Message message) {
  const BlockSeat seat = from.assignment->seats[rank % from.launch().shape().blocks_per_cluster()];
  message.address = carrying(from.assignment->cluster << 32 | (shared_offset & kSharedOffsetMask));
  message.origin = seat.slot;
  context.unit.send(seat.sm, std::max(departure, context.now) + 2 * context.link_latency, message);
}

// The slot of the block that such a message is for, or -1 if it has gone.
inline int addressee_of(const SmContext& context, const Message& message) {
  const BlockAssignment* const assignment = context.blocks[message.origin].assignment;
  const bool is_there =
      assignment != nullptr && assignment->node == message.node && assignment->cluster == message.carried() >> 32;
  return is_there ? message.origin : -1;
}

}  // namespace warpglass
