#include "emu/tensor/bulk_transfer.h"

#include <cstring>

#include "emu/fault.h"
#include "emu/instructions/float_formats.h"
#include "emu/memory/operand_sample.h"
#include "emu/monitor.h"

namespace warpglass::emu {
namespace {

constexpr uint64_t kBulkLatency = 800;  // on the virtual clock
constexpr uint32_t kTensorMapAlignment = 64;
constexpr uint16_t kNanFill = 0x7ff7;  // a NaN in every floating-point type

void copy_chunk(char* into, const char* from, uint32_t length) {
  if (length == Swizzle::kChunkBytes) {
    std::memcpy(into, from, Swizzle::kChunkBytes);
  } else {
    std::memcpy(into, from, length);
  }
}

// Checks and notes the global side. If the op performs, calls visit(global bytes, offset in shared memory, length).
template <class Visit>
void for_each_global_chunk(Warp& warp, const Op& op, const BulkJob& job, const Touch& touch, Visit visit) {
  GlobalPort& port = warp.cluster->global;
  const uint32_t box_start = job.transfer.shared_address & kSharedOffsetMask;
  for (const Strip& strip : job.box.strips) {
    const BulkRows& rows = strip.rows;
    const Segment& segment = port.segment_of(rows.first);
    const bool inside = segment.holds(rows.first, (rows.rows - 1) * rows.stride + rows.row_bytes);
    if (inside && !op.performs && !port.must_note(segment, touch)) continue;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      const uint32_t row_start = box_start + strip.box_offset + row * job.box.pitch;
      port.for_each_piece(
          rows.first + row * rows.stride, rows.row_bytes, touch, [&](char* global, uint64_t at, uint64_t bytes) {
            if (!op.performs) return;
            for_each_chunk(
                job.box.swizzle, row_start + at, bytes,
                [&](uint32_t offset, uint32_t done, uint32_t length) { visit(global + done, offset, length); });
          });
    }
  }
}

void load_into(Warp& warp, const Op& op, const BulkJob& job, SharedMemory& shared) {
  uint64_t inside = 0;
  for (const Strip& strip : job.box.strips) inside += uint64_t{strip.rows.rows} * strip.rows.row_bytes;
  const bool fills = op.performs && inside != job.box.bytes();
  for_each_box_chunk(job, [&](uint32_t offset, uint32_t length) {
    char* const bytes = shared.write(offset, length, op.poison);
    if (fills) std::memset(bytes, 0, length);
    for (uint32_t at = 0; at + 1 < length && fills && job.fills_with_nan; at += 2)
      std::memcpy(bytes + at, &kNanFill, 2);
  });
  for_each_global_chunk(
      warp, op, job, {.loads = op.performs}, [&](const char* global, uint32_t offset, uint32_t length) {
        char* const bytes = shared.data() + offset;
        copy_chunk(bytes, global, length);
        for (uint32_t at = 0; at + 3 < length && job.rounds_to_tf32; at += 4) {
          uint32_t word = 0;
          std::memcpy(&word, bytes + at, 4);
          word = is_nan(float_of(word)) ? kFloatNan & ~0x1fffU : (word + 0xfff + (word >> 13 & 1)) & ~0x1fffU;
          std::memcpy(bytes + at, &word, 4);
        }
      });
}

void complete_bytes(Warp& warp, const BulkJob& job, uint32_t barrier) {
  warp.cluster->mbarrier_at(barrier).update(-static_cast<int32_t>(job.transfer.bytes), 0, warp.clock + kBulkLatency);
}

void write_or_reduce(const BulkJob& job, char* into, const char* from, uint32_t length) {
  if (job.reduction == nullptr) return copy_chunk(into, from, length);
  if (length % job.reduction->element_bytes() != 0) throw KernelError("the reduction covers part of an element");
  job.reduction->apply(into, from, length);
}

void store_from(Warp& warp, const Op& op, const BulkJob& job) {
  SharedMemory& shared = warp.block->shared;
  for_each_box_chunk(job, [&](uint32_t offset, uint32_t length) {
    op.performs ? static_cast<void>(shared.read(offset, length)) : shared.check_bounds(offset, length);
  });
  const auto lock =
      job.reduction != nullptr && op.performs ? warp.cluster->global.lock_atomics() : std::unique_lock<std::mutex>();
  for_each_global_chunk(warp, op, job, {false, true, op.poison, warp.pc, job.reduction},
                        [&](char* global, uint32_t offset, uint32_t length) {
                          write_or_reduce(job, global, shared.data() + offset, length);
                        });
}

void copy_between_blocks(Warp& warp, const Op& op, const BulkJob& job) {
  const BulkTransfer& transfer = job.transfer;
  const uint32_t offset = transfer.shared_address & kSharedOffsetMask;
  SharedMemory& target = warp.cluster->block_at(transfer.shared_address >> kRankShift).shared;
  warp.block->shared.check_bounds(job.shared_source, transfer.bytes);
  const std::string data =
      op.performs ? std::string(warp.block->shared.read(job.shared_source, transfer.bytes), transfer.bytes) : "";
  if (op.performs && job.reduction != nullptr) target.read(offset, transfer.bytes);
  write_or_reduce(job, target.write(offset, transfer.bytes, op.poison), data.data(), data.size());
  complete_bytes(warp, job, transfer.barrier);
}

void note_rows(const Box& box, OperandSample& sample) {
  for (const Strip& strip : box.strips) {
    const BulkRows& rows = strip.rows;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      for (uint32_t at = 0; at < rows.row_bytes; at += kLineBytes) sample.note(rows.first + row * rows.stride + at);
    }
  }
}

void require_alignment(Address address, uint32_t bytes, const char* what) {
  if (address % bytes != 0)
    throw KernelFault(Fault::misaligned_address,
                      "misaligned address: the copy's {} is at {:#x}, and must be a multiple of {}", what, address,
                      bytes);
}

void check_alignment(const BulkJob& job) {
  const BulkTransfer& transfer = job.transfer;
  if (transfer.direction == BulkDirection::prefetch) return;
  const bool is_tensor = transfer.tensor_map != 0;
  require_alignment(transfer.shared_address & kSharedOffsetMask, is_tensor ? kLineBytes : Swizzle::kChunkBytes,
                    "shared memory");
  require_alignment(transfer.barrier & kSharedOffsetMask, sizeof(uint64_t), "mbarrier");
  require_alignment(transfer.tensor_map, kTensorMapAlignment, "tensor map");
  if (transfer.direction == BulkDirection::shared_to_shared)
    require_alignment(job.shared_source, Swizzle::kChunkBytes, "source");
  if (!is_tensor && !job.box.strips.empty())
    require_alignment(job.box.strips[0].rows.first, Swizzle::kChunkBytes, "global memory");
}

}  // namespace

void run_bulk_job(Warp& warp, const Op& op, const BulkJob& job) {
  const BulkTransfer& transfer = job.transfer;
  Cluster& cluster = *warp.cluster;
  check_alignment(job);
  const bool has_barrier =
      transfer.direction == BulkDirection::load || transfer.direction == BulkDirection::shared_to_shared;
  if (has_barrier)
    for_each_receiver(
        transfer, [&](uint32_t, uint32_t barrier) { Cluster::announce(cluster.mbarrier_for(warp, barrier), warp); });
  if (cluster.monitor) cluster.monitor->bulk_copy(warp, job);
  warp.recorder->add(transfer);
  for (const Strip& strip : job.box.strips) warp.recorder->add(strip.rows);
  switch (transfer.direction) {
    case BulkDirection::load:
      if (OperandSample* const sample = cluster.global.operand_sample()) note_rows(job.box, *sample);
      return for_each_receiver(transfer, [&](uint32_t rank, uint32_t barrier) {
        load_into(warp, op, job, cluster.block_at(rank).shared);
        complete_bytes(warp, job, barrier);
      });
    case BulkDirection::shared_to_shared:
      return copy_between_blocks(warp, op, job);
    case BulkDirection::prefetch:
      return;
    default:
      return store_from(warp, op, job);
  }
}

}  // namespace warpglass::emu
