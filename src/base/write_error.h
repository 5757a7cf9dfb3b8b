#pragma once

#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace warpglass {

// An output cannot be written, as on a full disk. No launch is to blame, so the whole command stops.
class WriteError : public InputError {
 public:
  explicit WriteError(const Path& path, int code = errno)
      : InputError("cannot write {}: {}", path.string(), std::strerror(code)) {}
};

}  // namespace warpglass
