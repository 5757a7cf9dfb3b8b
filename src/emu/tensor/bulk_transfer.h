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

}  // namespace warpglass::emu
