#pragma once

#include "base/launch_header.h"

namespace warpglass {

// The line that the instruction at this offset came from; null if the cubin did not say.
const SourceLine* source_line_at(const LaunchHeader& header, uint32_t offset);

// Adds "(FILE:LINE)" after each instruction that a message of the emulator names.
std::string with_source_lines(std::string message, const LaunchHeader& header);

}  // namespace warpglass
