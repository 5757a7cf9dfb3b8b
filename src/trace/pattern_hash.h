#pragma once

#include "trace/trace_reader.h"

namespace warpglass {

// Equal for launches with the same code, shape, paths and access patterns, wherever their arrays lie.
uint64_t pattern_hash(const TraceFile& trace);

}  // namespace warpglass
