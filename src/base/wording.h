#pragma once

#include <fmt/format.h>

#include "base/text.h"

namespace warpglass {

// "1 launch", or "1,200 launches".
inline std::string counted(uint64_t count, const char* one, const char* several) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? one : several);
}

}  // namespace warpglass
