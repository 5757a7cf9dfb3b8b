#pragma once

#include "base/files.h"
#include "base/launch_header.h"

namespace warpglass {

// The line that the instruction at this offset came from; null if the cubin did not say.
const SourceLine* source_line_at(const LaunchHeader& header, uint32_t offset);

// Whether a source file comes with CUDA, Triton or the system, by where those are installed.
bool is_library_source(const Path& file);

// Adds "(FILE:LINE)" after each instruction that a message of the emulator names.
std::string with_source_lines(std::string message, const LaunchHeader& header);

}  // namespace warpglass
