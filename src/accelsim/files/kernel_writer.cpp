#include "accelsim/files/kernel_writer.h"

#include <fmt/format.h>

#include <optional>

#include "accelsim/files/tracez.h"
#include "accelsim/files/xz.h"
#include "base/zstd.h"

namespace warpglass::accelsim {
namespace {

constexpr size_t kHeldTextBytes = 1 << 20;

std::string bare_position(Dim3 at) { return fmt::format("{},{},{}", at.x, at.y, at.z); }

class TextKernelWriter : public KernelWriter {
 public:
  TextKernelWriter(const Path& path, const KernelHeader& header) : file_(path), names_clusters_(header.version >= 6) {
    if (path.extension() == ".xz") xz_.emplace(file_);
    write(header.text + '\n');
  }

  void begin_block(const BlockPlace& place) override {
    write(fmt::format("\n#BEGIN_TB\n\nthread block = {}\n", bare_position(place.block)));
    if (names_clusters_ || place.cluster != kOrigin || place.in_cluster != kOrigin || place.rank != 0) {
      write(fmt::format("cluster id = {}\ncluster cta = {}\ncluster rank = {}\n", bare_position(place.cluster),
                        bare_position(place.in_cluster), place.rank));
    }
    warp_ = 0;
  }

  void add(std::string_view record) override {
    held_.append(record).push_back('\n');
    ++records_;
    if (held_.size() < kHeldTextBytes) return;
    packed_.push_back(zstd_compress(held_, 1));
    held_.clear();
  }

  void end_warp() override {
    write(fmt::format("\nwarp = {}\ninsts = {}\n", warp_++, records_));
    std::string text;
    for (const std::string& frame : packed_) {
      text.resize(zstd_frame_size(frame, {}));
      zstd_decompress_frame(frame, text, {});
      write(text);
    }
    write(held_);
    packed_.clear();
    held_.clear();
    records_ = 0;
  }

  void end_block() override { write("\n#END_TB\n"); }

  void commit() override {
    if (xz_) xz_->write({}, true);
    file_.commit();
  }

 private:
  void write(std::string_view text) { xz_ ? xz_->write(text, false) : file_.write(text); }

  AtomicFile file_;
  std::optional<XzWriter> xz_;
  bool names_clusters_;
  uint32_t warp_ = 0;
  // A warp's count comes before its records, so they wait here; those of a long warp wait compressed.
  uint64_t records_ = 0;
  std::vector<std::string> packed_;
  std::string held_;
};

}  // namespace

std::unique_ptr<KernelWriter> create_kernel(const Path& path, const KernelHeader& header) {
  if (path.extension() == ".tracez") return create_tracez(path, header);
  return std::make_unique<TextKernelWriter>(path, header);
}

}  // namespace warpglass::accelsim
