#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/launch_header.h"
#include "model/simulator.h"

namespace warpglass {

// Sets the options that give a kernel's results their `code` and `samples`.
void ask_for_detail(SimulationOptions& options);

// The `code` of a kernel's results: columns with one entry for each instruction that ran.
nlohmann::ordered_json code_json(const std::vector<InstructionProfile>& code, std::vector<SourceLine> source_lines);

}  // namespace warpglass
