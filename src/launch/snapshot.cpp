#include "launch/snapshot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/zstd.h"
#include "launch/memory_stream.h"

namespace warpglass {
namespace {

constexpr uint64_t kSnapshotFormat = 1;
constexpr uint64_t kMostSnapshotBytes = uint64_t{1} << 40;
constexpr size_t kConstantBankBytes = 1 << 16;

std::string read_hex_bytes(const JsonFields& fields, const char* key) {
  const std::string hex = fields.text(key);
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    const std::optional<uint64_t> byte = parse_hex(std::string_view(hex).substr(at, 2));
    if (!byte || hex.size() % 2 != 0 || hex.size() > 2 * kConstantBankBytes)
      fields.reject(key, "at most 64 KiB in pairs of hexadecimal digits");
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::string to_hex(const std::string& bytes) {
  const auto* const first = reinterpret_cast<const uint8_t*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

std::map<int, std::string> read_constant_banks(const JsonFields& fields) {
  std::map<int, std::string> banks;
  if (!fields.has("constant_banks")) return banks;
  const JsonFields by_number(fields.at("constant_banks"), fields.source());
  for (const auto& item : fields.at("constant_banks").items()) {
    const std::optional<int64_t> bank = parse_integer(item.key());
    if (!bank || *bank < 0 || *bank > 31)
      throw InputError("{}: there is no constant bank '{}'", fields.source(), printable(item.key()));
    banks[static_cast<int>(*bank)] = read_hex_bytes(by_number, item.key().c_str());
  }
  return banks;
}

std::vector<Region> read_region_list(const JsonFields& fields) {
  std::vector<Region> regions;
  for (const Json& item : fields.list("regions")) {
    const JsonFields entry(item, fields.source());
    Region region = {{entry.address("address"), entry.count("bytes", kMostSnapshotBytes)}, entry.flag("written")};
    if (region.wraps()) fields.reject("regions", "within the address space");
    if (!regions.empty() && region.address < regions.back().end()) {
      throw InputError("{}: the region at {:#x} is out of order or overlaps another", fields.source(), region.address);
    }
    regions.push_back(std::move(region));
  }
  return regions;
}

// Cuts a file into buffers of the given sizes.
std::vector<Buffer> read_pieces(const Path& path, const std::vector<uint64_t>& sizes) {
  MemoryStream stream(path);
  std::vector<Buffer> pieces;
  uint64_t position = 0;
  for (const uint64_t bytes : sizes)
    stream.read(std::exchange(position, position + bytes), pieces.emplace_back(bytes).span());
  stream.finish(position);
  return pieces;
}

}  // namespace

uint64_t Snapshot::memory_bytes() const {
  uint64_t bytes = 0;
  for (const Region& region : regions) bytes += region.bytes;
  return bytes;
}

bool is_snapshot(const Path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / "launch.json", ignored);
}

Snapshot parse_launch_description(std::string_view text, const std::string& source) {
  const Json json = parse_json(text, source);
  const JsonFields fields(json, source);
  if (fields.count("snapshot") != kSnapshotFormat) {
    throw InputError("{}: this version cannot read snapshot format {}", source, fields.count("snapshot"));
  }
  return {read_launch_header(fields), "", read_hex_bytes(fields, "parameters"), read_constant_banks(fields),
          read_region_list(fields)};
}

std::string describe_launch(const Snapshot& snapshot) {
  Json json = {{"snapshot", kSnapshotFormat}};
  json.update(to_json(snapshot.header));
  json["parameters"] = to_hex(snapshot.parameters);
  json["constant_banks"] = Json::object();
  for (const auto& [bank, bytes] : snapshot.constant_banks)
    json["constant_banks"][std::to_string(bank)] = to_hex(bytes);
  json["regions"] = Json::array();
  for (const Region& region : snapshot.regions) {
    json["regions"].push_back(
        {{"address", fmt::format("{:#x}", region.address)}, {"bytes", region.bytes}, {"written", region.written}});
  }
  return dump_json(json);
}

Snapshot read_snapshot(const Path& folder, WithMemory memory) {
  const std::string source = folder / "launch.json";
  Snapshot snapshot = parse_launch_description(read_text_file(source), source);
  snapshot.listing = read_zstd_file(folder / "code.sass.zst");
  if (memory == WithMemory::no) return snapshot;
  require_memory(snapshot.memory_bytes(), folder);
  std::vector<uint64_t> sizes;
  sizes.reserve(snapshot.regions.size());
  for (const Region& region : snapshot.regions) sizes.push_back(region.bytes);
  std::vector<Buffer> pieces = read_pieces(folder / "before.bin.zst", sizes);
  for (size_t i = 0; i < pieces.size(); ++i) snapshot.regions[i].content = std::move(pieces[i]);
  return snapshot;
}

std::optional<GpuResult> read_gpu_result(const Path& folder, const Snapshot& snapshot) {
  if (!std::filesystem::exists(folder / "after.bin.zst")) return std::nullopt;
  std::vector<uint64_t> sizes;
  sizes.reserve(snapshot.regions.size());
  for (const Region& region : snapshot.regions) sizes.push_back(region.written ? region.bytes : 0);
  return read_pieces(folder / "after.bin.zst", sizes);
}

}  // namespace warpglass
