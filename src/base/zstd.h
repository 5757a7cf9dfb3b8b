#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"

namespace warpglass {

template <class T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// One frame that states its size and carries a checksum. Each thread keeps its own context.
std::string zstd_compress(std::string_view bytes, int level = 3);

// Errors are InputErrors that start with `source`.
uint64_t zstd_frame_size(std::string_view frame, const Path& source);
void zstd_decompress_frame(std::string_view frame, std::span<char> into, const Path& source);

// Reads a .zst file of any number of frames piece by piece.
class ZstdReader {
 public:
  explicit ZstdReader(const Path& path);
  ~ZstdReader();

  // Fills `into` unless the file ends first; returns the bytes read.
  size_t read(std::span<char> into);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string read_zstd_file(const Path& path);

// Writes a .zst file piece by piece. It appears under its name on commit().
class ZstdWriter {
 public:
  explicit ZstdWriter(const Path& path, int level = 3);
  ~ZstdWriter();

  void write(std::string_view bytes);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass
