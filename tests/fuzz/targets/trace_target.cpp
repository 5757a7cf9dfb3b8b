// Native traces, through the model and the exporter.
#include <cstring>

#include "accelsim/native/export.h"
#include "base/zstd.h"
#include "fuzz_target.h"
#include "short_run.h"
#include "trace/trace_reader.h"

namespace warpglass::fuzz {
namespace {

void run_trace(std::string_view input) {
  const Path trace = scratch_file("fuzzed.wgtrace", input);
  simulate_briefly(trace);
  accelsim::export_kernel(trace, 1, scratch_folder() / "exported.traceg");
}

// Rewrites a trace with frames that are neither compressed nor checksummed, so that a changed byte reaches the model.
class PlainTrace {
 public:
  explicit PlainTrace(std::string packed) : packed_(std::move(packed)), plain_(packed_, 0, 2 * sizeof kTraceVersion) {
    TraceFooter footer;
    std::memcpy(static_cast<void*>(&footer), &packed_[packed_.size() - sizeof footer], sizeof footer);
    std::vector<BlockIndexEntry> index = unpack<BlockIndexEntry>(footer.block_index);
    for (BlockIndexEntry& block : index) add_block(block);
    footer.description = add(unpack<char>(footer.description));
    footer.block_index = add(index);
    plain_ += bytes_of<TraceFooter>({&footer, 1});
  }

  const std::string& bytes() const { return plain_; }

 private:
  void add_block(BlockIndexEntry& block) {
    std::vector<PageEntry> directory;
    if (block.directory_bytes != 0)
      directory = unpack<PageEntry>({block.offset + block.tails_bytes, block.directory_bytes});
    for (PageEntry& page : directory) {
      const FrameExtent moved = add(unpack<char>({page.offset, page.bytes}));
      page = {moved.offset, static_cast<uint32_t>(moved.bytes), page.warp};
    }
    const FrameExtent tails = add(unpack<char>({block.offset, block.tails_bytes}));
    block = {tails.offset, static_cast<uint32_t>(tails.bytes), static_cast<uint32_t>(add(directory).bytes)};
  }

  template <class T>
  std::vector<T> unpack(FrameExtent extent) const {
    const std::string frame = packed_.substr(extent.offset, extent.bytes);
    std::vector<T> items(zstd_frame_size(frame, "a seed") / sizeof(T));
    zstd_decompress_frame(frame, {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)}, "a seed");
    return items;
  }

  // One raw block, which holds up to 128 KiB.
  template <class T>
  FrameExtent add(const std::vector<T>& items) {
    const uint64_t offset = plain_.size();
    const uint32_t size = items.size() * sizeof(T);
    const uint32_t block_header = size << 3 | 1;
    plain_ += "\x28\xb5\x2f\xfd\xa0";
    plain_ += bytes_of<uint32_t>({&size, 1});
    plain_ += bytes_of<uint32_t>({&block_header, 1}).substr(0, 3);
    plain_ += bytes_of<T>(items);
    return {offset, plain_.size() - offset};
  }

  std::string packed_;
  std::string plain_;
};

Seeds trace_seeds() {
  Seeds seeds;
  for (Snapshot& launch : small_launches()) seeds.push_back(PlainTrace(read_file(emulate_briefly(launch))).bytes());
  return seeds;
}

const Registration kTrace("trace", {run_trace, trace_seeds});

}  // namespace
}  // namespace warpglass::fuzz
