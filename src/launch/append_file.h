#pragma once

#include "base/files.h"

namespace warpglass {

// A new file that only grows, and holds what was appended even if the process is killed. Errors are InputErrors.
class AppendFile {
 public:
  explicit AppendFile(Path path);
  AppendFile(const AppendFile&) = delete;
  AppendFile& operator=(const AppendFile&) = delete;
  ~AppendFile();

  void append(std::string_view bytes);

 private:
  [[noreturn]] void fail() const;

  Path path_;
  int descriptor_;
};

}  // namespace warpglass
