#include <zstd.h>

#include "accelsim/files/record_parser.h"
#include "accelsim/files/tracez.h"
#include "base/text.h"
#include "base/zstd.h"

namespace warpglass::accelsim {
namespace {

constexpr uint32_t kDefaultChunkRecords = 2048;
constexpr size_t kMostDictionaryBytes = 1 << 16;
constexpr int kTracezLevel = 3;

template <class T>
void append_value(std::string& bytes, const T& value) {
  bytes += bytes_of<T>({&value, 1});
}

uint32_t chunk_records_wanted() {
  const char* const text = std::getenv("TRACEZ_SUBCHUNK_INSTS");
  if (text == nullptr || *text == 0) return kDefaultChunkRecords;
  const int64_t records = parse_integer(text).value_or(-1);
  if (records < 0 || records > UINT32_MAX)
    throw InputError("TRACEZ_SUBCHUNK_INSTS must be a number of records, not '{}'", excerpt(text));
  return records;
}

class TracezWriter : public KernelWriter {
 public:
  TracezWriter(const Path& path, const KernelHeader& header) : file_(path), warps_(header.shape.warps_per_block()) {
    file_.write({header.text.c_str(), header.text.size() + 1});
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kTracezLevel);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void begin_block(const BlockPlace& place) override {
    ++blocks_;
    append_value(index_, place);
    append_value(index_, warps_);
  }

  void add(std::string_view record) override {
    if (chunk_records_++ != 0) chunk_ += '\n';
    chunk_ += record;
    if (is_replay_marker(record)) in_replay_ = record.find("REPLAY_START") != std::string_view::npos;
    if (nominal_records_ != 0 && chunk_records_ >= nominal_records_ && !in_replay_) end_chunk();
  }

  void end_warp() override {
    end_chunk();
    warp_.offset = file_.size();
    file_.write(bytes_of<TracezWarp>({&warp_, 1}).substr(0, offsetof(TracezWarp, offset)));
    file_.write(frames_);
    append_value(index_, warp_);
    index_ += counts_;
    warp_ = {};
    frames_.clear();
    counts_.clear();
    in_replay_ = false;
  }

  void end_block() override {}

  void commit() override {
    end_chunk();
    append_value(index_, file_.size());
    file_.write(bytes_of<uint32_t>({&blocks_, 1}));
    file_.write(index_);
    file_.commit();
  }

 private:
  // Warps mostly repeat the first, so its text is a good dictionary, and needs neither training nor a second pass.
  void write_dictionary() {
    const std::string_view dictionary = std::string_view(chunk_).substr(0, kMostDictionaryBytes);
    const uint32_t sizes[] = {static_cast<uint32_t>(dictionary.size()), nominal_records_};
    file_.write(bytes_of<uint32_t>(sizes));
    file_.write(dictionary);
    if (ZSTD_isError(ZSTD_CCtx_loadDictionary(context_.get(), dictionary.data(), dictionary.size())) != 0)
      throw std::bad_alloc();
    has_dictionary_ = true;
  }

  void end_chunk() {
    if (!has_dictionary_) write_dictionary();
    if (chunk_records_ == 0) return;
    frame_.resize(std::max(frame_.size(), ZSTD_compressBound(chunk_.size())));
    const size_t bytes = ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), chunk_.data(), chunk_.size());
    if (ZSTD_isError(bytes) != 0) throw std::bad_alloc();
    append_value(frames_, static_cast<uint32_t>(bytes));
    frames_.append(frame_, 0, bytes);
    append_value(counts_, chunk_records_);
    warp_.records += chunk_records_;
    ++warp_.chunks;
    chunk_.clear();
    chunk_records_ = 0;
  }

  const uint32_t nominal_records_ = chunk_records_wanted();
  AtomicFile file_;
  const uint32_t warps_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  bool has_dictionary_ = false;
  uint32_t blocks_ = 0;
  std::string index_;

  TracezWarp warp_;
  std::string frames_;
  std::string counts_;

  std::string chunk_;
  std::string frame_;
  uint32_t chunk_records_ = 0;
  bool in_replay_ = false;  // a chunk never splits a replay region
};

}  // namespace

std::unique_ptr<KernelWriter> create_tracez(const Path& path, const KernelHeader& header) {
  return std::make_unique<TracezWriter>(path, header);
}

}  // namespace warpglass::accelsim
