#include "accelsim/files/xz.h"

#include "accelsim/files/fields.h"

#ifdef WARPGLASS_HAS_XZ
#include <lzma.h>
#endif

namespace warpglass::accelsim {

#ifdef WARPGLASS_HAS_XZ

namespace {

[[noreturn]] void reject_xz(lzma_ret status) {
  if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
  if (status == LZMA_OPTIONS_ERROR)
    throw LineError("the xz data has options that liblzma {} does not know", lzma_version_string());
  throw LineError("the xz data is {}", status == LZMA_BUF_ERROR ? "cut short" : "corrupt");
}

}  // namespace

struct XzStream {
  static constexpr size_t kPieceBytes = 1 << 16;

  ~XzStream() { lzma_end(&lzma); }

  lzma_stream lzma = LZMA_STREAM_INIT;
  lzma_ret status = LZMA_OK;
  std::string piece;
  uint64_t offset = 0;
};

XzReader::XzReader(const RandomAccessFile& file) : file_(file), stream_(std::make_unique<XzStream>()) {
  if (lzma_stream_decoder(&stream_->lzma, UINT64_MAX, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
}

size_t XzReader::read(std::span<char> into) {
  auto& [lzma, status, piece, offset] = *stream_;
  lzma.next_out = reinterpret_cast<uint8_t*>(into.data());
  lzma.avail_out = into.size();
  while (status == LZMA_OK && lzma.avail_out != 0) {
    if (lzma.avail_in == 0) {
      file_.read(offset, std::min<uint64_t>(XzStream::kPieceBytes, file_.size() - offset), piece);
      offset += piece.size();
      lzma.next_in = reinterpret_cast<const uint8_t*>(piece.data());
      lzma.avail_in = piece.size();
    }
    status = lzma_code(&lzma, piece.empty() ? LZMA_FINISH : LZMA_RUN);
  }
  if (lzma.avail_out == into.size() && status != LZMA_STREAM_END) reject_xz(status);
  return into.size() - lzma.avail_out;
}

XzWriter::XzWriter(AtomicFile& file) : file_(file), stream_(std::make_unique<XzStream>()) {
  if (lzma_easy_encoder(&stream_->lzma, 1, LZMA_CHECK_CRC64) != LZMA_OK) throw std::bad_alloc();
  stream_->piece.resize(XzStream::kPieceBytes);
}

void XzWriter::write(std::string_view bytes, bool last) {
  auto& [lzma, status, piece, offset] = *stream_;
  lzma.next_in = reinterpret_cast<const uint8_t*>(bytes.data());
  lzma.avail_in = bytes.size();
  while (last ? status != LZMA_STREAM_END : lzma.avail_in != 0) {
    lzma.next_out = reinterpret_cast<uint8_t*>(piece.data());
    lzma.avail_out = piece.size();
    status = lzma_code(&lzma, last ? LZMA_FINISH : LZMA_RUN);
    if (status != LZMA_OK && status != LZMA_STREAM_END) throw std::bad_alloc();
    file_.write({piece.data(), piece.size() - lzma.avail_out});
  }
}

#else

struct XzStream {};

XzReader::XzReader(const RandomAccessFile& file) : file_(file) {
  throw InputError("cannot read {}: this build has no liblzma; unpack it with `xz -d`", file.path().string());
}
size_t XzReader::read(std::span<char>) { return 0; }

XzWriter::XzWriter(AtomicFile& file) : file_(file) { throw InputError("cannot write xz: this build has no liblzma"); }
void XzWriter::write(std::string_view, bool) {}

#endif

XzReader::~XzReader() = default;
XzWriter::~XzWriter() = default;

}  // namespace warpglass::accelsim
