#include "accelsim/files/grouped_reader.h"

#include "accelsim/files/fields.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

// The next line that is neither blank nor a comment.
std::optional<std::string_view> next_content(LineReader& lines) {
  while (const std::optional<std::string_view> line = lines.next()) {
    if (!line->empty() && line->front() >= '0') return line;
    const std::string_view bare = trim(*line);
    if (bare == "#BEGIN_TB" || bare == "#END_TB") return bare;
    if (!bare.empty() && !bare.starts_with('#')) return line;
  }
  return std::nullopt;
}

std::string_view next_in_block(LineReader& lines) {
  const std::optional<std::string_view> line = next_content(lines);
  if (!line) throw LineError("the file is cut short: it ends inside a block");
  return *line;
}

std::string_view take_value(LineReader& lines, std::string_view wanted) {
  const std::string_view line = next_in_block(lines);
  const auto [key, value] = split_assignment(line);
  if (key != wanted) throw LineError("expected '{} = ...', found '{}'", wanted, excerpt(line));
  return value;
}

BlockPlace read_block_place(LineReader& lines) {
  BlockPlace place = {.block = parse_dim3(take_value(lines, "thread block"), "the block's position")};
  while (true) {
    const auto [key, value] = split_assignment(next_in_block(lines));
    if (key.empty() || key == "warp" || key == "insts") break;
    if (key == "cluster id") place.cluster = parse_dim3(value, "the cluster's position");
    if (key == "cluster cta") place.in_cluster = parse_dim3(value, "the position in the cluster");
    if (key == "cluster rank") place.rank = Fields(value).count("the rank in the cluster");
  }
  lines.put_back();
  return place;
}

void read_grouped_warp(LineReader& lines, BlockFeed& feed) {
  const uint32_t warp = Fields(take_value(lines, "warp")).count("the warp's number");
  feed.begin_warp(warp);
  const uint32_t records = Fields(take_value(lines, "insts")).count("the number of records");
  for (uint32_t record = 0; record < records; ++record) {
    const std::string_view line = next_in_block(lines);
    if (line.starts_with('#') || line.starts_with("warp"))
      throw LineError("warp {} has {} records, but its 'insts' line says {}", warp, record, records);
    feed.add(line);
  }
}

}  // namespace

void read_grouped_body(LineReader& lines, BlockFeed& feed) {
  while (const std::optional<std::string_view> line = next_content(lines)) {
    if (*line != "#BEGIN_TB") throw LineError("expected #BEGIN_TB, found '{}'", excerpt(*line));
    feed.begin_block(read_block_place(lines));
    while (next_in_block(lines) != "#END_TB") {
      lines.put_back();
      read_grouped_warp(lines, feed);
    }
    feed.end_block();
  }
}

}  // namespace warpglass::accelsim
