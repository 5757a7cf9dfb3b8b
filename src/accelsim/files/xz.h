// xz streams. A build without liblzma throws InputError from both constructors.
#pragma once

#include <memory>
#include <span>

#include "base/files.h"

namespace warpglass::accelsim {

inline constexpr std::string_view kXzMagic{"\xfd\x37zXZ\0", 6};

struct XzStream;

class XzReader {
 public:
  explicit XzReader(const RandomAccessFile& file);
  ~XzReader();

  // Returns the bytes read: none only at the end. Damage is a LineError, once all before it has been read.
  size_t read(std::span<char> into);

 private:
  const RandomAccessFile& file_;
  std::unique_ptr<XzStream> stream_;
};

class XzWriter {
 public:
  explicit XzWriter(AtomicFile& file);
  ~XzWriter();

  void write(std::string_view bytes, bool last);

 private:
  AtomicFile& file_;
  std::unique_ptr<XzStream> stream_;
};

}  // namespace warpglass::accelsim
