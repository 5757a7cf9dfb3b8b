#include "launch/lean_launch.h"

namespace warpglass {
namespace {

constexpr uint64_t kMostWork = uint64_t{1} << 48;

Json ranges_json(const std::vector<AddressRange>& ranges) {
  Json list = Json::array();
  for (const AddressRange& range : ranges) list.push_back({range.address, range.bytes});
  return list;
}

std::vector<AddressRange> read_ranges(const JsonFields& fields, const char* key) {
  std::vector<AddressRange> ranges;
  for (const Json& row : fields.rows_of_counts(key, 2)) {
    const AddressRange& range = ranges.emplace_back(AddressRange{row[0], row[1]});
    if (range.bytes > kMostWork || range.wraps()) fields.reject(key, "ranges of addresses");
  }
  return ranges;
}

}  // namespace

Json to_json(const LaunchWork& work) {
  return {{"code", work.code},   {"instructions", work.instructions}, {"requests", work.requests},
          {"bytes", work.bytes}, {"read", ranges_json(work.read)},    {"written", ranges_json(work.written)}};
}

LaunchWork read_launch_work(const JsonFields& fields) {
  return {fields.count("code", UINT64_MAX),    fields.count("instructions", kMostWork),
          fields.count("requests", kMostWork), fields.count("bytes", kMostWork),
          read_ranges(fields, "read"),         read_ranges(fields, "written")};
}

std::string_view name_of(LeanOrigin origin) {
  constexpr std::string_view kNames[] = {"emulated", "repeated", "approximated"};
  return kNames[static_cast<int>(origin)];
}

}  // namespace warpglass
