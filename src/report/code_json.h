#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/launch_header.h"
#include "model/observation.h"

namespace warpglass {

// The `code` of a kernel's results: columns with one entry for each instruction that ran.
nlohmann::ordered_json code_json(const std::vector<InstructionProfile>& code, std::vector<SourceLine> source_lines);

}  // namespace warpglass
