#include "launch/capture_nodes.h"

namespace warpglass {
namespace {

constexpr uint64_t kMostTransferBytes = uint64_t{1} << 48;
// More than any GPU holds. The model moves every line, so a garbled size would run for days.
constexpr uint64_t kMostNodeBytes = uint64_t{1} << 40;

using Wide = unsigned __int128;

template <class Kind>
std::optional<Kind> kind_named(const Json& name, Kind last) {
  for (int kind = 0; name.is_string() && kind <= static_cast<int>(last); ++kind) {
    if (name.get_ref<const std::string&>() == name_of(static_cast<Kind>(kind))) return static_cast<Kind>(kind);
  }
  return std::nullopt;
}

uint64_t count_or(const JsonFields& fields, const char* key, uint64_t absent, uint64_t most = kMostTransferBytes) {
  return fields.has(key) ? fields.count(key, most) : absent;
}

Json surface_to_json(const Surface& surface) {
  Json json = {{"address", fmt::format("{:#x}", surface.address)}, {"memory", name_of(surface.memory)}};
  if (surface.row_pitch != 0) json["row_pitch"] = surface.row_pitch;
  if (surface.slice_pitch != 0) json["slice_pitch"] = surface.slice_pitch;
  return json;
}

Json transfer_to_json(const Transfer& transfer) {
  Json json;
  if (transfer.source) json["from"] = surface_to_json(*transfer.source);
  json["to"] = surface_to_json(transfer.destination);
  json["row_bytes"] = transfer.row_bytes;
  if (transfer.rows != 1) json["rows"] = transfer.rows;
  if (transfer.slices != 1) json["slices"] = transfer.slices;
  return json;
}

Surface read_surface(const JsonFields& owner, const char* key, const Transfer& box) {
  const JsonFields fields(owner.at(key), owner.source());
  const std::optional<MemoryKind> memory = kind_named(fields.at("memory"), MemoryKind::pageable);
  if (!memory) fields.reject("memory", "device, pinned or pageable");
  const Surface surface = {fields.address("address"), *memory, count_or(fields, "row_pitch", 0),
                           count_or(fields, "slice_pitch", 0)};
  const Wide span = Wide{box.slices - 1} * surface.slice_pitch + Wide{box.rows - 1} * surface.row_pitch + box.row_bytes;
  if (span > kMostTransferBytes || AddressRange{surface.address, static_cast<uint64_t>(span)}.wraps())
    owner.reject(key, "within the address space, and span at most 256 TiB");
  return surface;
}

std::vector<Transfer> read_transfers(const JsonFields& line, NodeKind kind) {
  const char* const key = name_of(kind).data();
  std::vector<Transfer> transfers;
  uint64_t room = kMostNodeBytes;
  for (const Json& item : line.list(key)) {
    const JsonFields fields(item, line.source());
    Transfer transfer = {.row_bytes = fields.count("row_bytes", kMostTransferBytes),
                         .rows = count_or(fields, "rows", 1),
                         .slices = count_or(fields, "slices", 1)};
    const Wide slice_bytes = Wide{transfer.row_bytes} * transfer.rows;
    if (slice_bytes == 0 || transfer.slices == 0 || slice_bytes > room / transfer.slices)
      line.reject(key, "transfers that are not empty, of at most 1 TiB in all");
    room -= transfer.bytes();
    transfer.destination = read_surface(fields, "to", transfer);
    if (kind == NodeKind::copy) transfer.source = read_surface(fields, "from", transfer);
    transfers.push_back(transfer);
  }
  if (transfers.empty()) line.reject(key, "a list of at least one transfer");
  return transfers;
}

Edge read_edge(const JsonFields& fields, const Json& row, NodeKind waiter, const std::vector<Node>& earlier) {
  const bool is_pair = row.is_array() && row.size() == 2 && row[0].is_number_unsigned();
  const std::optional<EdgeKind> kind = is_pair ? kind_named(row[1], EdgeKind::programmatic) : std::nullopt;
  if (!kind) fields.reject("waits_for", "a list of [node, kind of edge]");
  const Edge edge = {row[0], *kind};
  if (edge.from >= earlier.size()) fields.reject("waits_for", "edges from earlier nodes");
  if (edge.kind == EdgeKind::programmatic && (waiter != NodeKind::launch || earlier[edge.from].kind != waiter))
    fields.reject("waits_for", "programmatic only between launches");
  return edge;
}

}  // namespace

Json node_to_json(const Node& node) {
  Json json = Json::object();
  for (const Transfer& transfer : node.transfers) json[name_of(node.kind).data()].push_back(transfer_to_json(transfer));
  if (!node.tag.empty()) json["tag"] = node.tag;
  if (!node.torch_operator.empty()) json["operator"] = node.torch_operator;
  json["stream"] = node.stream;
  if (node.replay != 0) json["replay"] = node.replay;
  if (node.context != 0) json["context"] = node.context;
  for (const Edge& edge : node.after) json["waits_for"].push_back(Json::array({edge.from, name_of(edge.kind)}));
  return json;
}

Node read_node(const JsonFields& fields, const std::vector<Node>& earlier) {
  Node node = {.kind = fields.has("copy")     ? NodeKind::copy
                       : fields.has("memset") ? NodeKind::memset
                                              : NodeKind::launch,
               .stream = count_or(fields, "stream", 0, UINT64_MAX),
               .replay = count_or(fields, "replay", 0, UINT64_MAX),
               .context = count_or(fields, "context", 0, UINT64_MAX)};
  for (const Json& row : fields.list("waits_for")) node.after.push_back(read_edge(fields, row, node.kind, earlier));
  if (node.kind == NodeKind::launch) return node;
  node.transfers = read_transfers(fields, node.kind);
  if (fields.has("tag")) node.tag = fields.text("tag");
  if (fields.has("operator")) node.torch_operator = fields.text("operator");
  return node;
}

}  // namespace warpglass
