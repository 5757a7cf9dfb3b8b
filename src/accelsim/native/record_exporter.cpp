#include "accelsim/native/record_exporter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace warpglass::accelsim {
namespace {

constexpr std::string_view kZeroValue = "1 00000000 ";
constexpr uint32_t kLargestElement = 16;

std::optional<std::string> listed_register(const Operand& operand) {
  const bool is_address = operand.is(OperandKind::address);
  if (operand.is(OperandKind::reg)) return fmt::format("R{} ", operand.index);
  if (is_address && (operand.base != kZeroRegister || operand.uniform_base == kZeroUniformRegister))
    return fmt::format("R{} ", operand.base);
  if (is_address || operand.is(OperandKind::uniform_reg) || operand.is(OperandKind::descriptor))
    return fmt::format("UR{} ", operand.index);
  return std::nullopt;
}

bool has_address_part(OpClass op_class) {
  return op_class >= OpClass::load && op_class <= OpClass::async_copy_arrive && op_class != OpClass::bulk_copy;
}

bool lists_values(std::string_view opcode) {
  const std::initializer_list<std::string_view> parts = {"BAR", "HGMMA", "SYNCS.ARRIVE", "SYNCS.EXCH.64",
                                                         "SYNCS.PHASECHK.TRANS64"};
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return opcode.find(part) != opcode.npos; });
}

// A record has an address for every lane of its mask. Lanes without one repeat a neighbour's, which adds no traffic.
void fill_missing_lanes(LaneMask mask, LaneMask known, LaneAddresses& addresses) {
  if ((mask & ~known) == 0) return;
  Address last = known != 0 ? addresses[std::countr_zero(known)] : 0;
  for_each_bit(mask, [&](int lane) { last = addresses[lane] = (known >> lane & 1) != 0 ? addresses[lane] : last; });
}

// The value of the operand that, summed over the event's lanes, has the event's effect.
uint64_t mbarrier_operand(const MbarrierRule& rule, const MbarrierEvent& event, bool is_first_lane) {
  if (event.action == MbarrierAction::init) return MbarrierWord{event.count, event.bytes != 0}.encode();
  if (event.action == MbarrierAction::wait) return event.bytes != 0 ? 1U << 31 : 0;
  if (event.action == MbarrierAction::wait_parity) return event.count << 31;
  const uint32_t sum = rule.arrivals_per_v * event.count + rule.bytes_per_v * event.bytes;
  const uint32_t lanes = std::popcount(event.lanes);
  return sum / lanes + (is_first_lane ? sum % lanes : 0);
}

}  // namespace

RecordExporter::Form::Form(const Instruction& from, bool is_imported)
    : instruction(&from), mbarrier(mbarrier_rule(from)), pc(fmt::format("{:04x} ", from.offset)) {
  std::string listed[2];  // destinations, sources
  size_t immediate_count = 0;
  bool commits = false;
  for (const Operand& operand : from.operands) {
    const bool is_first = &operand == from.operands.data();
    const bool is_destination = is_first && (operand.is(OperandKind::reg) || operand.is(OperandKind::uniform_reg));
    if (operand.is(OperandKind::integer) && immediate_count < 2) immediates[immediate_count++] = operand.value;
    commits |= operand.text.starts_with("gsb");
    const std::optional<std::string> name = listed_register(operand);
    const bool is_placeholder = is_imported && is_first && name == "R255 " && from.op_class != OpClass::atomic;
    if (!name || is_placeholder || from.op_class == OpClass::bulk_copy) continue;
    listed[is_destination ? 0 : 1] += *name;
    destinations += is_destination ? 1 : 0;
    ++registers;
  }
  const auto operands_with = [&](const std::string& opcode) {
    const char* const commit = from.op_class != OpClass::wgmma ? "" : commits ? "1 " : "0 ";
    return fmt::format("{} {}{} {} {}{}", destinations, listed[0], opcode, registers - destinations, listed[1], commit);
  };
  const bool is_check = mbarrier.kind == MbarrierRule::Kind::try_wait || mbarrier.kind == MbarrierRule::Kind::test;
  operands = operands_with(is_check ? "SYNCS.PHASECHK.TRANS64.TRYWAIT" : from.opcode);
  if (is_check) test_operands = operands_with("SYNCS.PHASECHK.TRANS64");

  if (has_address_part(from.op_class)) width = recorded_width(from);
  has_values = lists_values(from.opcode);
  tail = fmt::format("{} {} {}", immediates[0], immediates[1], has_values ? "Val " : "NoVal ");
  for (size_t group = 0; has_values && group < registers; ++group) tail += kZeroValue;
  const bool varies = width != 0 || from.op_class == OpClass::bulk_copy || from.op_class == OpClass::block_barrier ||
                      from.op_class == OpClass::sleep;
  if (!varies) line = fmt::format("{}00000000 {}0 {}", pc, operands, tail);
}

RecordExporter::RecordExporter(const Program& program, const KernelHeader& header) : header_(header) {
  forms_.reserve(program.instructions.size());
  for (const Instruction& instruction : program.instructions)
    forms_.emplace_back(instruction, !program.has_control_bits);
}

std::string_view RecordExporter::record(uint32_t index, uint32_t rank, LaneMask executing, Payload payload) {
  Form& form = forms_[index];
  if (!form.line.empty()) {
    if (std::exchange(form.line_mask, executing) != executing)
      fmt::format_to(&form.line[form.pc.size()], "{:08x}", executing);
    return form.line;
  }
  // A check that failed or was only repeated has no event. As a try-wait it would block.
  const bool is_glance = !form.test_operands.empty() && executing != 0 && payload.next_kind() != EventKind::mbarrier;
  text_.clear();
  text_.add_text(form.pc);
  text_.add_hex(executing, 8);
  text_.add_text(is_glance ? form.test_operands : form.operands);
  switch (form.instruction->op_class) {
    case OpClass::mbarrier:
    case OpClass::async_copy_arrive:
      add_mbarrier(form, executing, payload);
      break;
    case OpClass::bulk_copy:
      add_bulk(payload);
      break;
    case OpClass::block_barrier:
      add_block_barrier(form, payload);
      break;
    case OpClass::sleep:
      text_.add_text(fmt::format("0 {} 0 NoVal ", payload.take<Sleep>().value_or(Sleep{}).nanoseconds));
      break;
    default:
      add_memory_access(form, rank, executing, payload);
  }
  return text_.view();
}

void RecordExporter::add_memory_access(const Form& form, uint32_t rank, LaneMask executing, Payload payload) {
  const bool is_generic = form.instruction->space == Space::generic;
  LaneAddresses addresses;
  LaneMask known = 0;
  while (const std::optional<Access> access = payload.take_access()) {
    const Space space = access->space();
    if (form.instruction->op_class == OpClass::async_copy && space != Space::global) continue;
    const Address window = !is_generic || space == Space::global ? 0
                           : space == Space::local               ? header_.local_base
                           : space == Space::shared              ? header_.shared_base + (rank << kRankShift)
                                                                 : header_.shared_base;
    for_each_bit(access->lanes(), [&](int lane) { addresses[lane] = window + access->address(lane); });
    known |= access->lanes();
    payload.take<StoreWait>();
  }
  fill_missing_lanes(executing, known, addresses);
  while (const std::optional<MbarrierEvent> event = payload.take<MbarrierEvent>())
    for_each_bit(event->lanes, [&](int lane) { addresses[lane] |= Address{event->address} << 32; });
  text_.add_decimal(form.width);
  text_.add_addresses(executing, addresses);
  text_.add_text(form.tail);
}

void RecordExporter::add_mbarrier(const Form& form, LaneMask executing, Payload payload) {
  LaneAddresses addresses = {};
  std::array<uint64_t, kWarpLanes> values = {};
  LaneMask known = 0;
  while (const std::optional<MbarrierEvent> event = payload.take<MbarrierEvent>()) {
    for_each_bit(event->lanes, [&](int lane) {
      addresses[lane] = event->address;
      values[lane] = mbarrier_operand(form.mbarrier, *event, lane == std::countr_zero(event->lanes));
    });
    known |= event->lanes;
  }
  fill_missing_lanes(executing, known, addresses);
  fill_missing_lanes(executing, known, values);
  text_.add_decimal(form.width);
  text_.add_addresses(executing, addresses);
  if (!form.has_values) return text_.add_text(form.tail);
  text_.add_text("0 0 Val ");
  for (size_t group = 0; group < form.registers; ++group) {
    if (group == std::min(form.destinations + 1, form.registers - 1)) {
      text_.add_values(executing, values, form.mbarrier.kind == MbarrierRule::Kind::init ? 16 : 8);
    } else {
      text_.add_text(kZeroValue);
    }
  }
}

// The format lists each element. Ours are as large as the rows allow, whatever the tensor's type, to keep lines short.
void RecordExporter::add_bulk(Payload payload) {
  const std::optional<BulkTransfer> transfer = payload.take<BulkTransfer>();
  if (!transfer) return text_.add_text("0 0x0 0 0 0 4 0x0 0 0 0 NoVal ");
  rows_.clear();
  uint64_t sizes = kLargestElement;
  uint64_t in_bounds = 0;
  while (const std::optional<BulkRows> rows = payload.take<BulkRows>()) {
    rows_.push_back(*rows);
    sizes |= rows->row_bytes;
    in_bounds += uint64_t{rows->row_bytes} * rows->rows;
  }
  const uint64_t width = sizes & -sizes;
  const uint64_t count = in_bounds / width;
  text_.add_decimal(width);
  text_.add_address(transfer->barrier);
  text_.add_decimal(transfer->multicast != 0 ? 1 : 0);
  if (transfer->multicast != 0) text_.add_address(transfer->multicast);
  text_.add_decimal(transfer->bytes);
  const bool has_global_side = transfer->direction != BulkDirection::shared_to_shared;
  text_.add_decimal(has_global_side && transfer->bytes > in_bounds ? transfer->bytes - in_bounds : 0);
  text_.add_text(count >= 2 ? "4 " : count == 1 ? "3 1 " : "3 0 ");
  std::optional<Address> previous;
  for (const BulkRows& rows : rows_) {
    for (uint32_t row = 0; row < rows.rows; ++row) {
      const Address start = rows.first + rows.stride * row;
      for (Address element = start; element < start + rows.row_bytes; previous = element, element += width) {
        if (!previous) text_.add_address(element);
        if (count >= 2) text_.add_decimal(previous ? element - *previous : count);
      }
    }
  }
  text_.add_text("0 0 NoVal ");
}

void RecordExporter::add_block_barrier(const Form& form, Payload payload) {
  text_.add_decimal(0);
  const std::optional<BarrierArrival> arrival = payload.take<BarrierArrival>();
  if (!arrival) return text_.add_text(form.tail);
  const bool id_is_a_value = form.destinations != 0;
  text_.add_decimal(id_is_a_value ? arrival->threads : arrival->id);
  text_.add_decimal(id_is_a_value ? 0 : arrival->threads);
  text_.add_text("Val ");
  for (size_t group = 0; group < form.registers; ++group) {
    text_.add_text("1 ");
    text_.add_hex(group < form.destinations ? arrival->id : arrival->threads, 8);
  }
}

}  // namespace warpglass::accelsim
