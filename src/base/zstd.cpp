#include "base/zstd.h"

#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace warpglass {
namespace {

constexpr uint64_t kLongestFrameHeader = 18;

using Compressor = std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)>;
using Decompressor = std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)>;

size_t checked(size_t result, const Path& source) {
  if (ZSTD_isError(result) != 0) throw InputError("{} is corrupt: {}", source.string(), ZSTD_getErrorName(result));
  return result;
}

size_t checked_compression(size_t result) {
  if (ZSTD_isError(result) != 0)
    throw std::runtime_error(fmt::format("compression failed: {}", ZSTD_getErrorName(result)));
  return result;
}

void configure(const Compressor& context, int level) {
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
}

}  // namespace

std::string zstd_compress(std::string_view bytes, int level) {
  thread_local const Compressor context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  thread_local std::string buffer;
  configure(context, level);
  buffer.resize(std::max(buffer.size(), ZSTD_compressBound(bytes.size())));
  return buffer.substr(
      0, checked_compression(ZSTD_compress2(context.get(), buffer.data(), buffer.size(), bytes.data(), bytes.size())));
}

uint64_t zstd_frame_size(std::string_view frame, const Path& source) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  // At best, four bytes stand for a whole block.
  if (size >= ZSTD_CONTENTSIZE_ERROR || size / (ZSTD_BLOCKSIZE_MAX / 4) > frame.size())
    throw InputError("{} is corrupt: a zstd frame has no valid header", source.string());
  return size;
}

void zstd_decompress_frame(std::string_view frame, std::span<char> into, const Path& source) {
  thread_local const Decompressor context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (checked(ZSTD_decompressDCtx(context.get(), into.data(), into.size(), frame.data(), frame.size()), source) !=
      into.size()) {
    throw InputError("{} is corrupt: a zstd frame is too short", source.string());
  }
}

struct ZstdReader::State {
  explicit State(const Path& path) : file(path) {}

  RandomAccessFile file;
  Decompressor context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string piece;
  ZSTD_inBuffer input{};
  uint64_t offset = 0;
  bool inside_frame = true;
};

ZstdReader::ZstdReader(const Path& path) : state_(std::make_unique<State>(path)) {}
ZstdReader::~ZstdReader() = default;

size_t ZstdReader::read(std::span<char> into) {
  State& s = *state_;
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (output.pos < output.size) {
    if (s.input.pos == s.input.size && s.offset < s.file.size()) {
      s.file.read(s.offset, std::min<uint64_t>(1 << 18, s.file.size() - s.offset), s.piece);
      s.offset += s.piece.size();
      s.input = {s.piece.data(), s.piece.size(), 0};
    }
    const bool drained = s.input.pos == s.input.size;
    if (drained && !s.inside_frame) break;
    const size_t before = output.pos;
    s.inside_frame = checked(ZSTD_decompressStream(s.context.get(), &output, &s.input), s.file.path()) != 0;
    if (drained && s.inside_frame && output.pos == before) throw InputError("{} is cut short", s.file.path().string());
  }
  return output.pos;
}

std::string read_zstd_file(const Path& path) {
  const RandomAccessFile file(path);
  std::string head;
  file.read(0, std::min(kLongestFrameHeader, file.size()), head);
  if (const auto stated = ZSTD_getFrameContentSize(head.data(), head.size()); stated < ZSTD_CONTENTSIZE_ERROR)
    require_piece(stated, path);
  ZstdReader reader(path);
  std::string content;
  char buffer[1 << 16];
  while (const size_t bytes = reader.read(buffer)) {
    require_piece(content.size() + bytes, path);
    content.append(buffer, bytes);
  }
  return content;
}

struct ZstdWriter::State {
  explicit State(const Path& path) : file(path) {}

  void compress(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
      const size_t unflushed = checked_compression(ZSTD_compressStream2(context.get(), &output, &input, directive));
      file.write({buffer.data(), output.pos});
      done = directive == ZSTD_e_end ? unflushed == 0 : input.pos == input.size;
    }
  }

  AtomicFile file;
  Compressor context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer = std::string(ZSTD_CStreamOutSize(), 0);
};

ZstdWriter::ZstdWriter(const Path& path, int level) : state_(std::make_unique<State>(path)) {
  configure(state_->context, level);
}
ZstdWriter::~ZstdWriter() = default;

void ZstdWriter::write(std::string_view bytes) { state_->compress(bytes, ZSTD_e_continue); }

void ZstdWriter::commit() {
  state_->compress({}, ZSTD_e_end);
  state_->file.commit();
}

}  // namespace warpglass
