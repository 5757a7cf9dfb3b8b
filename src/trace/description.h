// The JSON in a trace file that holds everything but the streams.
#pragma once

#include "trace/trace_info.h"

namespace warpglass {

std::string describe_trace(const TraceInfo& info, uint64_t warp_instructions);
TraceInfo parse_trace_description(std::string_view text, const std::string& source);

}  // namespace warpglass
