#include "launch/capture_file.h"

#include <algorithm>

#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "launch/capture_nodes.h"
#include "launch/lean_launch.h"

namespace warpglass {
namespace {

constexpr uint64_t kLaunchesFormat = 1;
constexpr uint64_t kWorkloadFormat = 2;
constexpr uint64_t kLeanFormat = 3;
constexpr uint64_t kMostSms = 4096;

const Path& created(const Path& folder) {
  create_folder(folder);
  return folder;
}

std::string json_line(const Json& json) { return std::string(trim(dump_json(json, -1))) + "\n"; }

Json extents_to_json(const Extents& extents) {
  Json list = Json::array();
  for (const Extent& extent : extents) list.push_back({extent.offset, extent.bytes, extent.repeats});
  return list;
}

Extents read_extents(const JsonFields& fields, const char* key) {
  Extents extents;
  for (const Json& row : fields.rows_of_counts(key, 3)) extents.push_back({row[0], row[1], row[2]});
  return extents;
}

void read_frames(const JsonFields& fields, std::vector<StoreFrame>& frames) {
  for (const Json& row : fields.rows_of_counts("frames", 2)) {
    frames.push_back({row[0], row[1]});
    if (frames.back().packed_bytes > 2 * kMostFrameBytes || frames.back().bytes > kMostFrameBytes)
      fields.reject("frames", "sizes of at most 1 MiB");
  }
}

// Reads the index's first line. Format 1 gives nothing.
std::optional<CapturedGpu> read_gpu(const JsonFields& fields) {
  const uint64_t format = fields.count("capture");
  if (format == kLaunchesFormat) return std::nullopt;
  if (format != kWorkloadFormat && format != kLeanFormat)
    throw InputError("{}: this version cannot read capture format {}", fields.source(), format);
  return CapturedGpu{fields.text("gpu"), static_cast<uint32_t>(fields.count("sms", kMostSms))};
}

}  // namespace

CaptureWriter::CaptureWriter(const Path& folder, const std::string& gpu_name)
    : pages_(created(folder) / kCapturePagesName), index_(folder / kCaptureIndexName) {
  index_.append(json_line({{"capture", kLaunchesFormat}, {"gpu", gpu_name}}));
}

CaptureWriter::CaptureWriter(const Path& folder, const CapturedGpu& gpu, bool is_lean)
    : pages_(created(folder) / kCapturePagesName), index_(folder / kCaptureIndexName), records_order_(true) {
  index_.append(json_line({{"capture", is_lean ? kLeanFormat : kWorkloadFormat}, {"gpu", gpu.name}, {"sms", gpu.sms}}));
}

std::optional<uint64_t> CaptureWriter::add(const Node& node, uint64_t room) {
  if (!records_order_ || node.kind == NodeKind::launch || node.transfers.empty())
    throw InputError("only a copy or memset with a transfer can be added as a node, and only to capture format 2");
  const std::string line = json_line(node_to_json(node));
  if (std::exchange(closed_, true) || line.size() > room) return std::nullopt;
  index_.append(line);
  closed_ = false;
  ++nodes_;
  return line.size();
}

std::optional<uint64_t> CaptureWriter::add(const CaptureNote& note, const Snapshot& snapshot, const GpuResult& result,
                                           uint64_t room, int threads, const Node* place) {
  const auto put_memory = [&]() -> Json {
    Extents before, after;
    for (const Region& region : snapshot.regions) packer_.put(region.content.view(), before, region.address);
    for (size_t i = 0; i < result.size(); ++i) packer_.put(result[i].view(), after, snapshot.regions[i].address);
    return {{"before", extents_to_json(before)}, {"after", extents_to_json(after)}};
  };
  return add_launch(note, snapshot, put_memory, room, threads, place);
}

std::optional<uint64_t> CaptureWriter::add(const CaptureNote& note, const LeanLaunch& lean, uint64_t room, int threads,
                                           const Node* place) {
  Snapshot snapshot = lean.launch;
  for (const SteeringMemory& piece : lean.memory) snapshot.regions.push_back({piece.range()});
  const auto put_memory = [&]() -> Json {
    Extents before;
    for (const SteeringMemory& piece : lean.memory) {
      if (piece.content->size() <= kMostFrameBytes) {
        packer_.put(piece.content->view(), before);
        continue;
      }
      const auto [stored, is_new] = large_contents_.try_emplace(piece.content);
      if (is_new) packer_.put(piece.content->view(), stored->second);
      before.insert(before.end(), stored->second.begin(), stored->second.end());
    }
    return {{"before", extents_to_json(before)}, {"origin", name_of(lean.origin)}, {"work", to_json(lean.work)}};
  };
  return add_launch(note, snapshot, put_memory, room, threads, place);
}

std::optional<uint64_t> CaptureWriter::add_launch(const CaptureNote& note, const Snapshot& snapshot,
                                                  const std::function<Json()>& put_memory, uint64_t room, int threads,
                                                  const Node* place) {
  // Until the launch is whole, the packer knows of pages that the file lacks.
  if (std::exchange(closed_, true)) return std::nullopt;
  Extents description, code;
  packer_.put(describe_launch(snapshot), description);
  packer_.put(snapshot.listing, code);
  const Json memory = put_memory();
  const PagePacker::Packed packed = packer_.pack(threads);

  Json json = {{"launch", note.number}, {"kernel", snapshot.header.kernel}};
  if (!snapshot.header.tag.empty()) json["tag"] = snapshot.header.tag;
  if (!snapshot.header.torch_operator.empty()) json["operator"] = snapshot.header.torch_operator;
  json["check"] = note.check;
  if (!note.detail.empty()) json["detail"] = note.detail;
  if (records_order_) {
    Node next = {.stream = snapshot.header.stream};
    if (nodes_ > 0) next.after = {{nodes_ - 1, EdgeKind::stream}};
    json.update(node_to_json(place != nullptr ? *place : next));
  }
  uint64_t bytes = 0;
  for (const StoreFrame& frame : packed.sizes) {
    json["frames"].push_back({frame.packed_bytes, frame.bytes});
    bytes += frame.packed_bytes;
  }
  json["description"] = extents_to_json(description);
  json["code"] = extents_to_json(code);
  json.update(memory);
  const std::string line = json_line(json);
  bytes += line.size();
  if (bytes > room) return std::nullopt;

  for (const std::string& frame : packed.frames) pages_.append(frame);
  index_.append(line);
  closed_ = false;
  ++nodes_;
  return bytes;
}

bool is_capture(const Path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / kCaptureIndexName, ignored);
}

CaptureReader::CaptureReader(const Path& folder) : folder_(folder) {
  const Path index = folder / kCaptureIndexName;
  const std::string content = clean_text(read_file(index));  // it grows with the capture, so has no limit
  std::vector<StoreFrame> frames;
  bool has_format = false;
  size_t line_number = 0;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view line = trim(take_line(rest));
    const std::string source = fmt::format("{}, line {}", index.string(), ++line_number);
    const bool was_interrupted = rest.empty() && !content.ends_with('\n') && !Json::accept(line);
    if (line.empty() || was_interrupted) continue;
    const Json json = parse_json(line, source);
    const JsonFields fields(json, source);
    if (!std::exchange(has_format, true)) {
      workload_.gpu = read_gpu(fields);
      is_lean_ = fields.count("capture") == kLeanFormat;
      continue;
    }
    if (records_order()) {
      Node& node = workload_.nodes.emplace_back(read_node(fields, workload_.nodes));
      if (node.kind != NodeKind::launch) continue;
      node.launch = entries_.size();
    }
    read_frames(fields, frames);
    const auto text_if_any = [&](const char* key) { return fields.has(key) ? fields.text(key) : ""; };
    entries_.push_back(
        {{fields.count("launch", UINT64_MAX), fields.text("check"), text_if_any("detail")},
         read_extents(fields, "description"),
         read_extents(fields, "code"),
         read_extents(fields, "before"),
         read_extents(fields, "after"),
         {.kernel = text_if_any("kernel"), .tag = text_if_any("tag"), .torch_operator = text_if_any("operator")}});
    if (!is_lean_) continue;
    entries_.back().work = std::make_shared<LaunchWork>(read_launch_work({fields.at("work"), source}));
    if (fields.text("origin") == name_of(LeanOrigin::approximated)) ++approximated_;
  }
  if (!has_format) throw InputError("{} is empty: the capture ended before it saved anything", index.string());
  pages_ = std::make_unique<PageReader>(folder / kCapturePagesName, frames);
}

std::string CaptureReader::label(size_t index) const {
  return fmt::format("{}#{}", folder_.string(), note(index).number);
}

Snapshot CaptureReader::description(size_t index) const {
  return parse_launch_description(pages_->read_text(entries_[index].description), label(index));
}

Snapshot CaptureReader::snapshot(size_t index, WithMemory memory) const {
  if (is_lean_ && memory == WithMemory::yes) {
    throw InputError(
        "{} is a lean capture, which lacks the data that its kernels compute on and the GPU's results; "
        "capture the launches that you need without --lean",
        folder_.string());
  }
  return saved_part(index, memory);
}

Snapshot CaptureReader::saved_part(size_t index, WithMemory memory) const {
  const Entry& entry = entries_[index];
  Snapshot snapshot = description(index);
  snapshot.listing = pages_->read_text(entry.code);
  if (memory == WithMemory::no) return snapshot;
  require_memory(snapshot.memory_bytes(), label(index));
  std::vector<std::span<char>> targets;
  for (Region& region : snapshot.regions) {
    region.content = Buffer(region.bytes);
    targets.push_back(region.content.span());
  }
  pages_->read(entry.before, targets);
  return snapshot;
}

RegionReader CaptureReader::open_regions(size_t index, const Snapshot& snapshot) const {
  require_memory(snapshot.memory_bytes(), label(index));
  std::map<Address, uint64_t> positions;
  for (uint64_t position = 0; const Region& region : snapshot.regions)
    positions[region.address] = std::exchange(position, position + region.bytes);
  return [positions = std::move(positions), read = pages_->open(entries_[index].before, snapshot.memory_bytes())](
             Address address, std::span<char> into) {
    const auto& [start, position] = *std::prev(positions.upper_bound(address));
    read(position + (address - start), into);
  };
}

std::string CaptureReader::fingerprint(size_t index) const {
  const Entry& entry = entries_[index];
  return pages_->fingerprint(entry.description) + pages_->fingerprint(entry.code) + pages_->fingerprint(entry.before);
}

GpuResult CaptureReader::gpu_result(size_t index, const Snapshot& snapshot) const {
  GpuResult result(snapshot.regions.size());
  std::vector<std::span<char>> targets;
  for (size_t i = 0; i < result.size(); ++i) {
    if (snapshot.regions[i].written) result[i] = Buffer(snapshot.regions[i].bytes);
    targets.push_back(result[i].span());
  }
  pages_->read(entries_[index].after, targets);
  return result;
}

}  // namespace warpglass
