// Loads and stores of global, shared, local and generic addresses.
#include "emu/instructions/instruction_set.h"
#include "emu/instructions/lane_data.h"

namespace warpglass::emu {
namespace {

bool has_wide_address(const MemoryOperand& operand) {
  return operand.space == Space::global || operand.space == Space::generic;
}

void note_ordered_load(Warp& warp, const Op& op, const MemoryOperand& operand, LaneMask lanes) {
  StoreLedger& ledger = warp.cluster->launch.ledger;
  ledger.note_read();
  if (!op.awaits) return;
  const std::vector<Address> addresses = global_addresses(warp, operand, lanes);
  ledger.record_waits(warp, addresses, operand.bytes);
  if (op.patient)
    warp.last_poll = {warp.cluster->poll_signature(warp), addresses, operand.bytes,
                      ledger.stores_at(addresses, operand.bytes)};
}

void bind_load(Binder& binder) {
  MemoryOperand operand = take_access_modifiers(binder, true, false);
  const LaneData data = LaneData::take(binder);
  const ResultRegisters result = binder.result_registers(data.registers());
  operand.address = AddressOperand::take(binder, has_wide_address(operand));
  binder.set_steering(true);
  const Source<bool> reads = binder.is_predicate() ? binder.source<bool>() : Source<bool>{kTruePredicate, 0};
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    const LaneMask reading = lanes & reads.mask(warp);
    LanePointers pointers;
    const bool contiguous = reading != 0 && locate(warp, op, operand, reading, pointers);
    if (op.ordered) note_ordered_load(warp, op, operand, reading);
    if (op.performs) data.load(pointers, contiguous, reading, warp, result, lanes);
  });
}

void bind_store(Binder& binder) {
  MemoryOperand operand = take_access_modifiers(binder, false, true);
  const LaneData data = LaneData::take(binder);
  operand.address = AddressOperand::take(binder, has_wide_address(operand));
  const SourceRegisters source = binder.source_registers(data.registers());
  operand.stored = source;
  binder.run_on_warp([=](Warp& warp, LaneMask lanes, const Op& op) {
    LanePointers pointers;
    const bool contiguous = locate(warp, op, operand, lanes, pointers);
    if (op.performs) data.store(warp, source, pointers, contiguous, lanes);
    if (op.ordered) warp.cluster->launch.ledger.count_stores(warp, global_addresses(warp, operand, lanes), false);
  });
}

// Whether a generic address lies in a window.
void bind_query_space(Binder& binder) {
  binder.choose("E");
  constexpr Space kSpaces[] = {Space::global, Space::shared, Space::local, Space::remote_shared};
  const Space asked = kSpaces[binder.choose("G S L D")];
  if (!binder.is_predicate()) binder.insert(0, "PT");
  const auto outcome = binder.result<bool>();
  const auto mask = binder.result<uint32_t>();
  const AddressOperand address = AddressOperand::take(binder, true);
  binder.run_scalar([=](Registers& registers, LaneMask lanes) {
    const LaneMask inside = lanes_where([&](int lane) {
      const Address generic = address.wide_of_lane(registers, lane);
      const Space space = space_of_generic(generic);
      if (asked == Space::remote_shared) return space == Space::shared;
      const bool own = static_cast<uint32_t>(generic) >> kRankShift == static_cast<Warp&>(registers).block->rank;
      return space == asked && (asked != Space::shared || own);
    });
    mask.compute(registers, lanes, [=](int lane) { return ones_if(has_lane(inside, lane)); });
    outcome.write(registers, inside, lanes);
  });
}

}  // namespace

InstructionRows load_store_instructions() {
  return {{"LD LDG LDS LDL", bind_load}, {"ST STG STS STL", bind_store}, {"QSPC", bind_query_space}};
}

}  // namespace warpglass::emu
