// Carries out a TMA instruction as it issues, and records it.
#pragma once

#include "emu/machine/cluster.h"
#include "emu/tensor/tensor_map.h"

namespace warpglass::emu {

struct BulkJob {
  BulkTransfer transfer;
  const Box& box;
  uint32_t shared_source = 0;                 // of shared_to_shared, in the own block
  const AtomicOperator* reduction = nullptr;  // in place of a plain store
  bool fills_with_nan = false;
  bool rounds_to_tf32 = false;
};

void run_bulk_job(Warp& warp, const Op& op, const BulkJob& job);

// Calls visit(offset in shared memory, bytes before it, length) for the pieces that the swizzle makes of a range.
template <class Visit>
void for_each_chunk(Swizzle swizzle, uint32_t address, uint32_t bytes, Visit visit) {
  if (swizzle.is_none()) return visit(address, 0, bytes);
  for (uint32_t done = 0; done < bytes;) {
    const uint32_t length = std::min(bytes - done, Swizzle::kChunkBytes - (address + done) % Swizzle::kChunkBytes);
    visit(swizzle.apply(address + done), done, length);
    done += length;
  }
}

// Calls visit(offset in shared memory, length) for all of the box.
template <class Visit>
void for_each_box_chunk(const BulkJob& job, Visit visit) {
  const Box& box = job.box;
  const uint32_t start = job.transfer.shared_address & kSharedOffsetMask;
  if (box.pitch == box.row_bytes && (box.swizzle.is_none() || (start | box.extent()) % kLineBytes == 0))
    return visit(start, box.extent());
  for (uint32_t row = 0; row < box.rows; ++row) {
    for_each_chunk(box.swizzle, start + row * box.pitch, box.row_bytes,
                   [&](uint32_t offset, uint32_t, uint32_t length) { visit(offset, length); });
  }
}

// Calls visit(rank, cluster address of the barrier) for each block that receives the data.
template <class Visit>
void for_each_receiver(const BulkTransfer& transfer, Visit visit) {
  if (transfer.multicast == 0) return visit(transfer.shared_address >> kRankShift, transfer.barrier);
  for_each_bit(transfer.multicast,
               [&](uint32_t rank) { visit(rank, rank << kRankShift | (transfer.barrier & kSharedOffsetMask)); });
}

}  // namespace warpglass::emu
