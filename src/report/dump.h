// Launches and traces as labelled text.
#pragma once

#include <cstdio>

#include "trace/trace_reader.h"

namespace warpglass {

void dump_header(std::FILE* out, const LaunchHeader& header);
// Each instruction with its control bits.
void dump_code(std::FILE* out, const Program& program);
// Each instruction that the warp executed, with its lanes and events.
void dump_warp(std::FILE* out, const TraceFile& trace, uint64_t block, uint32_t warp);

}  // namespace warpglass
