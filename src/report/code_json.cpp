#include "report/code_json.h"

#include "base/json.h"

namespace warpglass {
namespace {

constexpr std::pair<const char*, uint64_t InstructionTally::*> kCounts[] = {
    {"threads", &InstructionTally::threads},
    {"requests", &InstructionTally::requests},
    {"sectors", &InstructionTally::sectors},
    {"excess_sectors", &InstructionTally::excess_sectors},
    {"l1_hit_sectors", &InstructionTally::l1_hit_sectors},
    {"wavefronts", &InstructionTally::wavefronts},
    {"conflicts", &InstructionTally::conflicts}};

template <class Value>
Json column(const std::vector<InstructionProfile>& code, Value value_of) {
  Json values = Json::array();
  for (const InstructionProfile& instruction : code) values.push_back(value_of(instruction));
  return values;
}

void add_source_columns(const std::vector<InstructionProfile>& code, const std::vector<SourceLine>& lines, Json& json) {
  const SourceLine none = {.file = lines.front().file};
  const auto source_of = [&](const InstructionProfile& instruction) -> const SourceLine& {
    const auto after = std::partition_point(lines.begin(), lines.end(),
                                            [&](const SourceLine& line) { return line.offset <= instruction.offset; });
    return after == lines.begin() ? none : after[-1];
  };
  std::vector<std::string> files;
  json["line"] = column(code, [&](const InstructionProfile& instruction) { return source_of(instruction).line; });
  json["file"] = column(code, [&](const InstructionProfile& instruction) {
    const std::string& file = source_of(instruction).file;
    const size_t index = std::find(files.begin(), files.end(), file) - files.begin();
    if (index == files.size()) files.push_back(file);
    return index;
  });
  json["files"] = files;
}

}  // namespace

void ask_for_detail(SimulationOptions& options) {
  constexpr double kFinestSampleNs = 50;
  constexpr size_t kMostSamples = 128;
  options.observe.emplace();
  if (options.sample_interval_ns != 0) return;
  options.sample_interval_ns = kFinestSampleNs;
  options.most_samples = kMostSamples;
}

Json code_json(const std::vector<InstructionProfile>& code, std::vector<SourceLine> source_lines) {
  Json json = {{"offset", column(code, [](const InstructionProfile& each) { return each.offset; })},
               {"text", column(code, [](const InstructionProfile& each) { return each.text; })},
               {"executions", column(code, [](const InstructionProfile& each) { return each.tally.executions; })},
               {"stall_cycles", Json::object()}};
  for (size_t reason = 0; reason < kStallReasons; ++reason) {
    const auto cycles = [=](const InstructionProfile& each) { return each.tally.stall_cycles[reason]; };
    if (std::any_of(code.begin(), code.end(), cycles))
      json["stall_cycles"][std::string(stall_name(reason))] = column(code, cycles);
  }
  for (const auto& [name, member] : kCounts) {
    const auto count = [field = member](const InstructionProfile& each) { return each.tally.*field; };
    if (std::any_of(code.begin(), code.end(), count)) json[name] = column(code, count);
  }
  std::stable_sort(source_lines.begin(), source_lines.end(),
                   [](const SourceLine& a, const SourceLine& b) { return a.offset < b.offset; });
  if (!source_lines.empty()) add_source_columns(code, source_lines, json);
  return json;
}

}  // namespace warpglass
