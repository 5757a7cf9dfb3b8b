#pragma once

#include "inject/capture/process_state.h"

namespace warpglass::inject {

// Becomes the process's one CUPTI subscriber. Throws InputError, with what to do, if it cannot.
void subscribe(ProcessState& state);

}  // namespace warpglass::inject
