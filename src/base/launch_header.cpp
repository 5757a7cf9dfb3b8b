#include "base/launch_header.h"

#include <algorithm>

#include "base/json.h"

namespace warpglass {
namespace {

std::vector<AddressRange> read_ranges(const JsonFields& fields, const char* key) {
  std::vector<AddressRange> ranges;
  for (const Json& item : fields.list(key)) {
    const JsonFields range(item, fields.source());
    ranges.push_back({range.address("address"), range.count("bytes", uint64_t{1} << 48)});
    if (ranges.back().wraps()) fields.reject(key, "within the address space");
  }
  return ranges;
}

void write_ranges(Json& json, const char* key, const std::vector<AddressRange>& ranges) {
  for (const AddressRange& range : ranges)
    json[key].push_back({{"address", fmt::format("{:#x}", range.address)}, {"bytes", range.bytes}});
}

}  // namespace

std::vector<AddressRange> joined(std::vector<AddressRange> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
  std::vector<AddressRange> result;
  for (const AddressRange& range : ranges) {
    if (range.bytes == 0) continue;
    if (result.empty() || range.address > result.back().end()) result.push_back(range);
    result.back().bytes = std::max(result.back().end(), range.end()) - result.back().address;
  }
  return result;
}

LaunchHeader read_launch_header(const JsonFields& fields) {
  LaunchHeader header = {fields.text("kernel"), fields.text("arch"), fields.shape()};
  if (fields.has("tag")) header.tag = fields.text("tag");
  if (fields.has("stream")) header.stream = fields.count("stream", UINT64_MAX);
  if (fields.has("operator")) header.torch_operator = fields.text("operator");
  if (fields.has("sms")) header.sms = fields.count("sms");
  if (fields.has("operands")) {
    const JsonFields operands(fields.at("operands"), fields.source());
    header.operands = {operands.fraction("toggle_rate"), operands.fraction("zero_share")};
  }
  header.host_copies = read_ranges(fields, "host_copies");
  header.host_memory = read_ranges(fields, "host_memory");
  for (const Json& item : fields.list("source_lines")) {
    const JsonFields line(item, fields.source());
    header.source_lines.push_back(
        {static_cast<uint32_t>(line.count("offset")), line.text("file"), static_cast<uint32_t>(line.count("line"))});
  }
  return header;
}

Json to_json(const OperandStatistics& operands) {
  return {{"toggle_rate", operands.toggle_rate}, {"zero_share", operands.zero_share}};
}

Json to_json(const LaunchHeader& header) {
  Json json = {{"kernel", header.kernel}, {"arch", header.arch}};
  json.update(to_json(header.shape));
  if (!header.tag.empty()) json["tag"] = header.tag;
  if (header.stream != 0) json["stream"] = header.stream;
  if (!header.torch_operator.empty()) json["operator"] = header.torch_operator;
  if (header.sms != 0) json["sms"] = header.sms;
  if (header.operands) json["operands"] = to_json(*header.operands);
  write_ranges(json, "host_copies", header.host_copies);
  write_ranges(json, "host_memory", header.host_memory);
  for (const SourceLine& line : header.source_lines) {
    json["source_lines"].push_back({{"offset", line.offset}, {"file", line.file}, {"line", line.line}});
  }
  return json;
}

}  // namespace warpglass
