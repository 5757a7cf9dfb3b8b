// Atomics and reductions, lane by lane.
#include <cstring>

#include "emu/instructions/atomic_operator.h"
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/lane_data.h"
#include "emu/instructions/mbarrier.h"

namespace warpglass::emu {
namespace {

struct Atomic {
  MemoryOperand operand;
  AtomicOperator combine;
  ResultRegisters result;
  SourceRegisters value;
  SourceRegisters replacement;
  bool counts_lanes = false;     // adds one, and has no value
  bool reports_success = false;  // instead of the old value

  void operator()(Warp& warp, LaneMask lanes, const Op& op) const {
    LanePointers pointers;
    locate_each(warp, op, operand, lanes, pointers, &combine);
    StoreLedger& ledger = warp.cluster->launch.ledger;
    const std::vector<Address> addresses = op.ordered ? global_addresses(warp, operand, lanes) : std::vector<Address>();
    if (op.awaits)
      ledger.record_waits(warp, global_addresses(warp, operand, waiting_lanes(warp, lanes, pointers, op)),
                          operand.bytes);
    const bool changed = !op.performs || apply(warp, lanes, pointers, op);
    if (op.polls && changed) ++warp.effects;
    if (addresses.empty()) return;
    if (result.step != 0) ledger.note_read();
    ledger.count_stores(warp, addresses, op.polls && !changed);
  }

  // A compare-and-swap that fails and goes on, as in a hash table, lost a race: it did not wait for the winner.
  LaneMask waiting_lanes(Warp& warp, LaneMask lanes, const LanePointers& pointers, const Op& op) const {
    if (combine.operation != AtomicOperation::swap || !op.performs) return lanes;
    const LaneData data = {operand.bytes};
    for_each_bit(lanes, [&](int lane) {
      if (std::memcmp(pointers[lane], data.of_lane(warp, value, lane).data(), data.bytes) != 0) lanes &= ~(1U << lane);
    });
    return lanes;
  }

  // True if memory changed.
  bool apply(Warp& warp, LaneMask lanes, const LanePointers& pointers, const Op& op) const {
    const bool races = operand.space != Space::shared && !op.ordered;
    const auto lock = races ? warp.cluster->global.lock_atomics() : std::unique_lock<std::mutex>();
    const LaneData data = {operand.bytes};
    bool changed = false;
    for_each_bit(lanes, [&](int lane) {
      const LaneData::Bytes given = counts_lanes ? LaneData::Bytes{1} : data.of_lane(warp, value, lane);
      if (result.step == 0 && !op.polls && combine.operation != AtomicOperation::swap)
        return combine.apply(pointers[lane], given.data(), data.bytes);
      LaneData::Bytes old = {};
      std::memcpy(old.data(), pointers[lane], data.bytes);
      combine.apply(pointers[lane], given.data(), data.bytes, data.of_lane(warp, replacement, lane).data());
      changed |= std::memcmp(old.data(), pointers[lane], data.bytes) != 0;
      if (reports_success) old = {std::memcmp(old.data(), given.data(), data.bytes) == 0 ? '\1' : '\0'};
      for (int index = 0; index < data.registers(); ++index)
        std::memcpy(&result.at(warp, index)[lane], &old[4 * index], 4);
    });
    return changed;
  }
};

Atomic take_atomic_modifiers(Binder& binder) {
  Atomic atomic = {take_access_modifiers(binder, true, true)};
  atomic.counts_lanes = binder.take("POPC");
  atomic.reports_success = binder.take("SPIN");
  atomic.combine = take_atomic_operator(binder);
  if (atomic.counts_lanes) atomic.combine.operation = AtomicOperation::add;
  atomic.operand.bytes = atomic.combine.bytes;
  MemoryUse& use = binder.facts().memory;
  use.atomic = true;
  use.swaps = atomic.combine.operation >= AtomicOperation::exchange;
  use.adds_floats = atomic.combine.is_float() && (use.writes & MemoryUse::kGlobal) != 0;
  return atomic;
}

void bind_atomic(Binder& binder) {
  Atomic atomic = take_atomic_modifiers(binder);
  const int registers = LaneData{atomic.operand.bytes}.registers();
  if (!binder.is_predicate()) binder.insert(0, "PT");
  const Result<bool> served = binder.result<bool>();
  if (!binder.peek().is(OperandKind::address)) atomic.result = binder.result_registers(registers);
  atomic.operand.address = AddressOperand::take(binder, atomic.operand.space != Space::shared);
  if (atomic.counts_lanes) binder.insert(0, "RZ");
  atomic.value = binder.source_registers(registers);
  atomic.replacement =
      atomic.combine.operation == AtomicOperation::swap ? binder.source_registers(registers) : atomic.value;
  if (served.index == Registers::kPredicateSink) return binder.run_on_warp(atomic);
  if (atomic.operand.space != Space::generic) binder.reject("its predicate result is not modelled");
  // The block's own memory lacks these operations. The predicate sends such lanes to a loop that the compiler adds.
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    const LaneMask outside = lanes & lanes_where([&](int lane) {
                               const Address address = atomic.operand.address.wide_of_lane(warp, lane);
                               const Space space = space_of_generic(address);
                               return space == Space::shared
                                          ? static_cast<uint32_t>(address) >> kRankShift != warp.block->rank
                                          : space == Space::global;
                             });
    if (outside != 0) atomic(warp, outside, op);
    served.write(warp, outside, lanes);
  });
}

// STAS and REDAS. The address's second register is that of the barrier on which the bytes complete.
void bind_remote_store(Binder& binder) {
  Atomic atomic = {take_access_modifiers(binder, false, true), {AtomicOperation::exchange}};
  if (binder.instruction().mnemonic == "REDAS") {
    atomic = take_atomic_modifiers(binder);
  } else {
    LaneData::take(binder);
  }
  binder.take_suffix(0, "64");
  binder.set_steering(true);
  const SourceRegisters addresses = binder.base_of(binder.peek(), 2);
  atomic.operand.address = AddressOperand::take(binder, false);
  atomic.value = atomic.replacement = binder.source_registers(LaneData{atomic.operand.bytes}.registers());
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    atomic(warp, lanes, op);
    for_each_distinct(addresses.at(warp, 1), lanes, [&](uint32_t barrier, LaneMask alike) {
      update_mbarrier(warp, alike, warp.cluster->mbarrier_at(barrier), -std::popcount(alike) * atomic.operand.bytes, 0);
    });
  });
}

}  // namespace

InstructionRows atomic_instructions() {
  return {{"ATOM ATOMG ATOMS RED REDG", bind_atomic}, {"STAS REDAS", bind_remote_store}};
}

}  // namespace warpglass::emu
