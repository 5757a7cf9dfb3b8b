#include "base/launch_header.h"

#include "base/json.h"

namespace warpglass {

LaunchHeader read_launch_header(const JsonFields& fields) {
  LaunchHeader header = {fields.text("kernel"), fields.text("arch"), fields.shape()};
  if (fields.has("tag")) header.tag = fields.text("tag");
  if (fields.has("stream")) header.stream = fields.count("stream", UINT64_MAX);
  for (const Json& item : fields.list("host_copies")) {
    const JsonFields copy(item, fields.source());
    header.host_copies.push_back({copy.address("address"), copy.count("bytes", uint64_t{1} << 48)});
  }
  for (const Json& item : fields.list("source_lines")) {
    const JsonFields line(item, fields.source());
    header.source_lines.push_back(
        {static_cast<uint32_t>(line.count("offset")), line.text("file"), static_cast<uint32_t>(line.count("line"))});
  }
  return header;
}

Json to_json(const LaunchHeader& header) {
  Json json = {{"kernel", header.kernel}, {"arch", header.arch}};
  json.update(to_json(header.shape));
  if (!header.tag.empty()) json["tag"] = header.tag;
  if (header.stream != 0) json["stream"] = header.stream;
  for (const AddressRange& copy : header.host_copies) {
    json["host_copies"].push_back({{"address", fmt::format("{:#x}", copy.address)}, {"bytes", copy.bytes}});
  }
  for (const SourceLine& line : header.source_lines) {
    json["source_lines"].push_back({{"offset", line.offset}, {"file", line.file}, {"line", line.line}});
  }
  return json;
}

}  // namespace warpglass
