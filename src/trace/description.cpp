#include "trace/description.h"

#include <fmt/compile.h>

#include "base/json.h"
#include "base/text.h"

namespace warpglass {
namespace {

// A line is "offset low high text", the numbers in hexadecimal.
Program parse_code(std::string_view code, const std::string& source) {
  Program program;
  program.instructions.reserve(std::count(code.begin(), code.end(), '\n'));
  while (!code.empty()) {
    std::string_view line = take_line(code);
    std::array<uint64_t, 3> numbers = {};
    for (uint64_t& number : numbers) {
      const size_t blank = line.find(' ');
      const std::optional<uint64_t> parsed = parse_hex(line.substr(0, blank));
      if (!parsed || blank == std::string_view::npos)
        throw InputError("{} is corrupt: its code cannot be read", source);
      number = *parsed;
      line.remove_prefix(blank + 1);
    }
    program.instructions.push_back(parse_instruction(numbers[0], line, {numbers[1], numbers[2]}));
  }
  return program;
}

}  // namespace

std::string describe_trace(const TraceInfo& info, uint64_t warp_instructions) {
  Json json = to_json(info.header);
  json["warp_instructions"] = warp_instructions;
  json["control_bits"] = info.program.has_control_bits;
  if (const std::optional<Residency>& residency = info.residency) {
    json["residency"] = {{"sms", residency->sms},
                         {"blocks_per_sm", residency->blocks_per_sm},
                         {"resident_clusters", residency->resident_clusters}};
  }
  if (info.calls_driver) json["calls_driver"] = true;
  json["awaited_words"] = info.awaited_words;
  std::string code;
  for (const Instruction& instruction : info.program.instructions) {
    fmt::format_to(std::back_inserter(code), FMT_COMPILE("{:x} {:x} {:x} {}\n"), instruction.offset,
                   instruction.encoding[0], instruction.encoding[1], instruction.text);
  }
  json["code"] = std::move(code);
  return dump_json(json, -1);
}

TraceInfo parse_trace_description(std::string_view text, const std::string& source) {
  const Json json = parse_json(text, source);
  const JsonFields fields(json, source);
  TraceInfo info = {read_launch_header(fields), parse_code(fields.text("code"), source)};
  info.program.has_control_bits = fields.flag("control_bits");
  info.calls_driver = fields.flag("calls_driver");
  info.warp_instructions = fields.count("warp_instructions", UINT64_MAX);
  if (fields.has("residency")) {
    const JsonFields residency(fields.at("residency"), source);
    const auto number = [&](const char* key) { return static_cast<uint32_t>(residency.count(key)); };
    info.residency = {number("sms"), number("blocks_per_sm"), number("resident_clusters")};
  }
  for (const Json& word : fields.list("awaited_words")) {
    if (!word.is_number_unsigned()) fields.reject("awaited_words", "addresses");
    info.awaited_words.push_back(word);
  }
  return info;
}

}  // namespace warpglass
