#include "accelsim/files/raw_reader.h"

#include <unordered_set>

#include "accelsim/files/record_parser.h"
#include "accelsim/files/record_sorter.h"
#include "base/text.h"

namespace warpglass::accelsim {
namespace {

constexpr int kPlainPrefix = 4;
constexpr int kClusterPrefix = 11;
constexpr int kCoreFields = 2;

// The header does not say how many numbers precede a record; its 8-digit mask does.
int count_prefix_fields(std::string_view line, const KernelHeader& header) {
  const int before_mask = header.has_line_numbers && !is_replay_marker(line) ? 2 : 1;
  Fields fields(line);
  for (int prefix = -before_mask; prefix <= kClusterPrefix + kCoreFields && !fields.at_end(); ++prefix) {
    if (fields.word("").size() != 8) continue;
    for (const int known : {kPlainPrefix, kClusterPrefix}) {
      if (prefix == known || prefix == known + kCoreFields) return prefix;
    }
  }
  throw LineError("expected #BEGIN_TB, or a block and warp followed by a record, found '{}'", excerpt(line));
}

Dim3 take_position(Fields& fields) {
  return {fields.count("a position"), fields.count("a position"), fields.count("a position")};
}

class RawGrouper {
 public:
  RawGrouper(const KernelHeader& header, const RecordPreview& preview)
      : header_(header), preview_(preview), parser_(header) {}

  const Record& add(std::string_view line) {
    int prefix = count_prefix_fields(line, header_);
    Fields fields(line);
    const Dim3 block = take_position(fields);
    const uint32_t warp = fields.count("the warp's number");
    require_in_grid(block, header_.shape);
    require_in_block(warp, header_.shape);
    const uint64_t block_index = header_.shape.grid.index_of(block);
    if (prefix >= kClusterPrefix) {
      clustered_.try_emplace(block_index,
                             BlockPlace{block, take_position(fields), take_position(fields), fields.count("a rank")});
    }
    for (prefix -= prefix >= kClusterPrefix ? kClusterPrefix : kPlainPrefix; prefix > 0; --prefix)
      fields.count("the SM and its warp");

    const std::string_view text = header_.records_name_their_warp() ? line : fields.rest();
    const Record& record = parser_.parse(text);
    if (preview_) preview_(record);
    const uint64_t key = block_index * kWarpLanes + warp;
    if (!is_shared_half_of_copy(record, key)) sorter_.add(key, text);
    return record;
  }

  void feed_grouped(BlockFeed& feed) {
    std::optional<uint64_t> last;
    sorter_.drain([&](uint64_t key, std::string_view text) {
      if (!last || *last / kWarpLanes != key / kWarpLanes) {
        if (last) feed.end_block();
        feed.begin_block(place_of(key / kWarpLanes));
      }
      if (last != key) feed.begin_warp(key % kWarpLanes);
      last = key;
      feed.add(text);
    });
    if (last) feed.end_block();
  }

 private:
  // The tracer writes each LDGSTS twice, first with its shared address.
  bool is_shared_half_of_copy(const Record& record, uint64_t key) {
    return record.form->opcode.starts_with("LDGSTS") && inside_copy_.erase(key) == 0 && inside_copy_.insert(key).second;
  }

  BlockPlace place_of(uint64_t block_index) const {
    const auto found = clustered_.find(block_index);
    return found != clustered_.end() ? found->second : BlockPlace{header_.shape.grid.position_of(block_index)};
  }

  const KernelHeader& header_;
  const RecordPreview& preview_;
  RecordParser parser_;
  RecordSorter sorter_;
  std::unordered_map<uint64_t, BlockPlace> clustered_;
  std::unordered_set<uint64_t> inside_copy_;
};

}  // namespace

void read_raw_body(LineReader& lines, const KernelHeader& header, const RecordPreview& preview, BlockFeed& feed) {
  RawGrouper grouper(header, preview);
  while (const std::optional<std::string_view> line = lines.next()) {
    if (const std::string_view bare = trim(*line); bare.empty() || bare.starts_with('#')) continue;
    const Record& record = grouper.add(*line);
    if (lines.lacked_newline() && !record.form->opcode.starts_with("EXIT"))
      throw LineError("the file is cut short: it ends inside a record");
  }
  grouper.feed_grouped(feed);
}

}  // namespace warpglass::accelsim
