#pragma once

#include <optional>

#include "accelsim/files/xz.h"

namespace warpglass::accelsim {

// The lines of a plain or xz file of any size, without their ends and any byte-order mark.
class LineReader {
 public:
  explicit LineReader(const Path& path);

  // The line is valid until the next call.
  std::optional<std::string_view> next();
  // Makes next() give the same line again.
  void put_back();

  uint64_t number() const { return number_; }
  // Whether the file ended inside the last line given.
  bool lacked_newline() const { return lacked_newline_; }

 private:
  bool read_more();

  RandomAccessFile file_;
  std::optional<XzReader> xz_;
  uint64_t offset_ = 0;
  std::string piece_;
  std::string text_;
  size_t line_start_ = 0;
  size_t at_ = 0;
  uint64_t number_ = 0;
  char line_end_ = '\n';
  bool lacked_newline_ = false;
};

}  // namespace warpglass::accelsim
