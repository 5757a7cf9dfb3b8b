#pragma once

#include <span>
#include <string_view>

namespace warpglass {

// A file compiled into the program by warpglass_embed() in CMake.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace warpglass
