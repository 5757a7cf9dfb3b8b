// The operands of TMA's instructions, which all lie in runs of uniform registers.
#include <cstring>

#include "base/error.h"
#include "emu/instructions/instruction_set.h"
#include "emu/tensor/bulk_transfer.h"

namespace warpglass::emu {
namespace {

struct UniformWords {
  SourceRegisters registers;

  uint32_t at(const Warp& warp, int index) const { return registers.at(warp, index)[0]; }
  Address address(const Warp& warp) const { return at(warp, 0) | Address{at(warp, 1)} << 32; }
};

UniformWords take_words(Binder& binder, int count) {
  binder.set_steering(true);
  if (!binder.peek().is(OperandKind::address)) return {binder.source_registers(count)};
  const Operand operand = binder.take_operand(OperandKind::address);
  if (operand.base != kZeroRegister || operand.value != 0) binder.reject("its address is not one uniform register");
  return {binder.uniform_base_of(operand, count)};
}

// Drops the cache policy, and notes the spaces.
void finish_operands(Binder& binder, BulkDirection direction, bool reduces_floats) {
  if (binder.remaining() != 0) binder.take_operand(OperandKind::descriptor);
  if (direction == BulkDirection::prefetch) return;
  const bool to_global = direction == BulkDirection::store || direction == BulkDirection::reduce;
  MemoryUse& use = binder.facts().memory;
  use.reads = direction == BulkDirection::load ? MemoryUse::kGlobal : MemoryUse::kShared;
  use.writes = to_global ? MemoryUse::kGlobal : MemoryUse::kShared;
  use.adds_floats = to_global && reduces_floats;
}

Box& box_of_this_thread() {
  thread_local Box box;
  return box;
}

uint32_t in_own_block(const Warp& warp, uint32_t address) {
  return warp.block->rank << kRankShift | (address & kSharedOffsetMask);
}

// Where a tile does not divide among a cluster's blocks, those left over send their part to nobody.
void record_empty_multicast(Warp& warp) { warp.recorder->add(BulkTransfer{.direction = BulkDirection::prefetch}); }

TensorMap read_tensor_map(Warp& warp, Address address) {
  TensorMap::Words words;
  warp.cluster->global.for_each_piece(address, sizeof words, {.loads = true},
                                      [&](char* from, uint64_t at, uint64_t bytes) {
                                        std::memcpy(reinterpret_cast<char*>(words.data()) + at, from, bytes);
                                      });
  return TensorMap(words);
}

void bind_tensor_copy(Binder& binder, BulkDirection direction) {
  const int rank = 1 + binder.choose("1D 2D 3D 4D 5D");
  const bool im2col = binder.take("IM2COL");
  const bool multicast = direction == BulkDirection::load && binder.take("MULTICAST");
  const bool reduces = direction == BulkDirection::reduce;
  const AtomicOperation operation = reduces ? take_atomic_operation(binder) : AtomicOperation::add;
  if (operation == AtomicOperation::swap) binder.reject("unknown modifier .CAS");
  if (direction == BulkDirection::prefetch) binder.choose("L2");
  // The shared address and the barrier come before the coordinates, where there are such.
  const int leading = direction == BulkDirection::load ? 2 : direction == BulkDirection::prefetch ? 0 : 1;
  const UniformWords place = take_words(binder, leading + rank);
  const UniformWords map_address = take_words(binder, 2);
  if (binder.remaining() == 0 || binder.peek().is(OperandKind::descriptor)) binder.insert(0, "URZ");
  const UniformWords extra = take_words(binder, 1);
  finish_operands(binder, direction, reduces);
  binder.facts().memory.always_reads = MemoryUse::kGlobal;
  binder.run_on_warp([=](Warp& warp, LaneMask, const Op& op) {
    if (multicast && extra.at(warp, 0) >> 16 == 0) return record_empty_multicast(warp);
    const TensorMap map = read_tensor_map(warp, map_address.address(warp));
    if (map.rank() != rank || map.is_im2col() != im2col)
      throw KernelError("the tensor map has rank {} and is {}", map.rank(), map.is_im2col() ? "im2col" : "tiled");
    Coordinates start = {};
    for (int dimension = 0; dimension < rank; ++dimension) start[dimension] = place.at(warp, leading + dimension);
    Box& box = box_of_this_thread();
    box.is_stored = direction == BulkDirection::store || reduces;
    im2col ? map.cut_im2col(start, extra.at(warp, 0) & 0xffff, box) : map.cut_tile(start, box);
    const bool loads = direction == BulkDirection::load;
    const BulkTransfer transfer = {map_address.address(warp),
                                   direction,
                                   loads          ? place.at(warp, 0)
                                   : leading == 0 ? 0
                                                  : in_own_block(warp, place.at(warp, 0)),
                                   loads ? place.at(warp, 1) : 0,
                                   multicast ? extra.at(warp, 0) >> 16 : 0,
                                   box.bytes(),
                                   map.element_bytes()};
    const AtomicOperator reduction = {operation, map.element_type()};
    run_bulk_job(warp, op,
                 {transfer, box, 0, reduces ? &reduction : nullptr, map.fills_with_nan(), map.rounds_to_tf32()});
  });
}

BulkDirection take_direction(Binder& binder, bool reduces) {
  if (binder.instruction().mnemonic == "UBLKPF") {
    binder.choose("L2");
    binder.insert(0, "[URZ]");
    return BulkDirection::prefetch;
  }
  const bool to_shared = binder.choose("G S") == 1;
  const bool from_shared = binder.choose("G S") == 1;
  if (!from_shared && (!to_shared || reduces)) binder.reject("unknown direction");
  if (to_shared) return from_shared ? BulkDirection::shared_to_shared : BulkDirection::load;
  return reduces ? BulkDirection::reduce : BulkDirection::store;
}

// "[target], [source], size": a shared target is followed by its barrier, and the size, in 16 bytes, by the receivers.
void bind_linear_copy(Binder& binder) {
  const bool reduces = binder.instruction().mnemonic == "UBLKRED";
  const BulkDirection direction = take_direction(binder, reduces);
  const AtomicOperator reduction = reduces ? take_atomic_operator(binder) : AtomicOperator{};
  if (reduction.operation == AtomicOperation::swap) binder.reject("unknown modifier .CAS");
  const bool multicast = direction == BulkDirection::load && binder.take("MULTICAST");
  const bool from_global = direction == BulkDirection::load || direction == BulkDirection::prefetch;
  const bool to_global = direction == BulkDirection::store || direction == BulkDirection::reduce;
  const UniformWords target = take_words(binder, 2);
  const UniformWords source = take_words(binder, from_global ? 2 : 1);
  const UniformWords size = take_words(binder, 1);
  finish_operands(binder, direction, reduction.is_float());
  binder.run_on_warp([=](Warp& warp, LaneMask, const Op& op) {
    if (multicast && size.at(warp, 0) >> 16 == 0) return record_empty_multicast(warp);
    const uint32_t bytes = (size.at(warp, 0) & 0xffff) * Swizzle::kChunkBytes;
    Box& box = box_of_this_thread();
    box = {1, bytes, bytes, {}, std::move(box.strips)};
    box.strips.clear();
    if ((from_global || to_global) && bytes != 0)
      box.strips.push_back({{(to_global ? target : source).address(warp), 0, bytes, 1}, 0});
    const BulkTransfer transfer = {0,
                                   direction,
                                   to_global ? in_own_block(warp, source.at(warp, 0)) : target.at(warp, 0),
                                   to_global ? 0 : target.at(warp, 1),
                                   multicast ? size.at(warp, 0) >> 16 : 0,
                                   bytes,
                                   reduces ? reduction.element_bytes() : Swizzle::kChunkBytes};
    run_bulk_job(warp, op, {transfer, box, source.at(warp, 0) & kSharedOffsetMask, reduces ? &reduction : nullptr});
  });
}

}  // namespace

InstructionRows bulk_copy_instructions() {
  return {{"UTMALDG", [](Binder& binder) { bind_tensor_copy(binder, BulkDirection::load); }},
          {"UTMASTG", [](Binder& binder) { bind_tensor_copy(binder, BulkDirection::store); }},
          {"UTMAREDG", [](Binder& binder) { bind_tensor_copy(binder, BulkDirection::reduce); }},
          {"UTMAPF", [](Binder& binder) { bind_tensor_copy(binder, BulkDirection::prefetch); }},
          {"UBLKCP UBLKRED UBLKPF", bind_linear_copy}};
}

}  // namespace warpglass::emu
