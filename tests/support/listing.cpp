#include "support/listing.h"

#include "base/text.h"
#include "isa/program.h"

namespace warpglass {

std::string listing_of(std::string_view lines) {
  std::string listing;
  uint32_t offset = 0;
  for (const std::string_view line : split(lines, '\n')) {
    const std::vector<std::string_view> parts = split(line, ';');
    if (parts.empty()) continue;
    ControlBits control;
    uint64_t low = 0;
    for (const std::string_view setting : split(parts.size() > 1 ? parts[1] : "", ' ')) {
      const int64_t value = parse_integer(setting.substr(setting.find('=') + 1)).value_or(0);
      if (setting.starts_with("stall")) control.stall = value;
      if (setting.starts_with("yield")) control.yield = true;
      if (setting.starts_with("write")) control.write_scoreboard = value;
      if (setting.starts_with("read")) control.read_scoreboard = value;
      if (setting.starts_with("wait")) control.wait_mask = value;
      if (setting.starts_with("reuse")) control.reuse = value;
      if (setting.starts_with("bits")) low = static_cast<uint64_t>(value) << 32;
    }
    listing += to_listing(parse_instruction(offset, parts[0], {low, control.encode()}));
    offset += kInstructionBytes;
  }
  return listing;
}

}  // namespace warpglass
