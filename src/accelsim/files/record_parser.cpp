#include "accelsim/files/record_parser.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace warpglass::accelsim {
namespace {

constexpr uint32_t kMostRegisters = 16;
constexpr uint32_t kMostWidth = 1 << 16;

std::vector<std::string> parse_register_list(Fields& fields, const char* count_name) {
  std::vector<std::string> names(fields.count(count_name, kMostRegisters));
  for (std::string& name : names) {
    const std::string_view field = fields.peek();
    const size_t digits = std::min(field.find_first_of("0123456789"), field.size());
    const std::string_view file = field.substr(0, digits);
    const bool known_file = file == "R" || file == "UR" || file == "P" || file == "UP";
    if (!known_file || parse_integer(field.substr(digits)).value_or(256) > 255) fields.reject("a register");
    name = fields.word("a register");
  }
  return names;
}

bool is_opcode(std::string_view text) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '.' || letter == '_'; };
  return !text.empty() && std::isupper(static_cast<unsigned char>(text[0])) != 0 &&
         std::all_of(text.begin(), text.end(), allowed);
}

std::string_view mnemonic_of(std::string_view opcode) { return opcode.substr(0, opcode.find('.')); }

}  // namespace

const Record& RecordParser::parse(std::string_view line) {
  Fields fields(line);
  if (header_.records_name_their_warp()) {
    for (int field = 0; field < 4; ++field) fields.count("the block and warp, as before tracer version 3");
  }
  const bool numbered = header_.has_line_numbers && !is_replay_marker(line);
  const uint32_t source_line = numbered ? fields.count("a line number") : 0;
  const uint32_t pc = fields.hex("a pc", 1, 8);
  record_.mask = fields.hex("a mask of 8 hexadecimal digits", 8, 8);
  KnownForm& form = find_form(fields, pc, source_line);
  if (last_form_ != nullptr) last_form_->follower = &form;
  record_.form = last_form_ = &form;
  record_.width = fields.count("the width of the access", kMostWidth);
  if (form.is_bulk) {
    parse_bulk(fields);
  } else if (record_.width != 0) {
    parse_addresses(fields);
  }
  parse_tail(fields);
  return record_;
}

RecordParser::KnownForm& RecordParser::find_form(Fields& fields, uint32_t pc, uint32_t source_line) {
  KnownForm* const likely = last_form_ != nullptr ? last_form_->follower : nullptr;
  if (likely != nullptr && likely->pc == pc && fields.take(likely->text)) return *likely;
  for (auto [at, end] = forms_by_pc_.equal_range(pc); at != end; ++at) {
    if (fields.take(at->second->text)) return *at->second;
  }
  KnownForm& form = forms_.emplace_back(parse_form(fields));
  form.index = forms_.size() - 1;
  form.pc = pc;
  form.source_line = source_line;
  forms_by_pc_.emplace(pc, &form);
  return form;
}

RecordParser::KnownForm RecordParser::parse_form(Fields& fields) const {
  const std::string_view text = fields.rest();
  KnownForm form;
  form.destinations = parse_register_list(fields, "the number of destinations");
  if (!is_opcode(fields.peek())) fields.reject("an opcode");
  form.opcode = fields.word("an opcode");
  form.sources = parse_register_list(fields, "the number of sources");
  // Tracers before version 5 knew neither WGMMA nor TMA, and wrote them like any other instruction.
  if (header_.version >= 5) {
    const OpClass op_class = opcode_info(mnemonic_of(form.opcode)).op_class;
    if (op_class == OpClass::wgmma) form.commits = fields.count("the commit flag", 1) != 0;
    form.is_bulk = op_class == OpClass::bulk_copy;
  }
  if (form.opcode == "REPLAY_START") form.marker = ReplayMarker::start;
  if (form.opcode == "REPLAY_END") form.marker = ReplayMarker::end;
  form.text = trim(text.substr(0, text.size() - fields.rest().size()));
  return form;
}

void RecordParser::parse_addresses(Fields& fields) {
  LaneAddresses& addresses = record_.addresses;
  const LaneMask mask = record_.mask;
  const uint32_t mode = fields.count("address mode 0, 1 or 2", 2);
  if (mode == 0) {
    int listed = 0;
    LaneAddresses list;
    while (listed < kWarpLanes && (listed < std::popcount(mask) || fields.at_address()))
      list[listed++] = fields.address("an address");
    // The oldest tracers also list the lanes whose guard failed.
    int next = 0;
    for_each_bit(mask, [&](int lane) { addresses[lane] = list[listed == kWarpLanes ? lane : next++]; });
    return;
  }
  if (mode == 2 && mask == 0 && !fields.at_address()) return;
  Address address = fields.address("a base address");
  if (mode == 1) {
    const int64_t stride = fields.decimal("a stride");
    for_each_bit(mask, [&](int lane) { addresses[lane] = std::exchange(address, address + stride); });
  } else if (mask != 0) {
    addresses[std::countr_zero(mask)] = address;
    for_each_bit(mask & (mask - 1), [&](int lane) { addresses[lane] = address += fields.decimal("an address delta"); });
  }
}

void RecordParser::parse_bulk(Fields& fields) {
  BulkFields& bulk = record_.bulk;
  bulk.barrier = fields.address("an mbarrier address");
  bulk.multicast = fields.count("the multicast flag", 1) != 0 ? fields.address("a multicast mask") : 0;
  bulk.bytes = fields.count("the bytes of the transfer", INT32_MAX / 2);
  bulk.out_of_bounds_bytes = fields.count("the bytes out of bounds", INT32_MAX / 2);
  bulk.elements.clear();
  if (fields.take("4")) return parse_bulk_deltas(fields);
  if (!fields.take("3")) fields.reject("address mode 3 or 4");
  const uint32_t count = fields.count("the number of addresses");
  while (fields.at_address() || (bulk.out_of_bounds_bytes == 0 && bulk.elements.size() < count))
    bulk.elements.push_back(fields.address("an address"));
}

// The count may include elements that are out of bounds and not listed. Then the deltas are whatever precedes the two
// immediates.
void RecordParser::parse_bulk_deltas(Fields& fields) {
  std::vector<Address>& elements = record_.bulk.elements;
  Address address = fields.address("a base address");
  const uint32_t count = fields.count("the number of addresses");
  if (address == 0 || count == 0) return;
  elements.push_back(address);
  if (record_.bulk.out_of_bounds_bytes == 0) {
    while (elements.size() < count) elements.push_back(address += fields.decimal("an address delta"));
    return;
  }
  while (const std::optional<int64_t> delta = fields.try_decimal()) elements.push_back(address += *delta);
  if (!fields.at_end() && fields.peek() != "NoVal") fields.reject("an address delta");
  elements.resize(std::min<size_t>(count, std::max<size_t>(elements.size(), 3) - 2));
}

// Fields that are missing count as 0, and those that forks append are ignored.
void RecordParser::parse_tail(Fields& fields) {
  record_.immediate_count = 0;
  record_.immediates = {};
  record_.values.clear();
  while (record_.immediate_count < 2) {
    const std::optional<int64_t> immediate = fields.try_decimal();
    if (!immediate) break;
    record_.immediates[record_.immediate_count++] = *immediate;
  }
  if (!fields.take("Val")) return;
  record_.values.resize(record_.form->destinations.size() + record_.form->sources.size());
  for (LaneValues& values : record_.values) {
    if (fields.take("1")) {
      values.fill(fields.hex("a register value", 1, 16));
    } else if (fields.take("32")) {
      for (uint64_t& value : values) value = fields.hex("a register value", 1, 16);
    } else {
      fields.reject("1 or 32, the number of a register's values");
    }
  }
}

}  // namespace warpglass::accelsim
