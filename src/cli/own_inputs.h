#pragma once

#include <span>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::cli {

// Throws InputError if the output is one of the inputs, under any name.
inline void refuse_to_overwrite(std::span<const Path> inputs, const char* option, const Path& output) {
  std::error_code ignored;
  if (!std::filesystem::exists(output, ignored)) return;
  for (const Path& input : inputs) {
    if (std::filesystem::equivalent(input, output, ignored))
      throw InputError("{} would overwrite {}, which this command reads", option, input.string());
  }
}

}  // namespace warpglass::cli
