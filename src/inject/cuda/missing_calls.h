#pragma once

namespace warpglass::cuda {

// Names the call once, and gives its error.
int report_missing_call(const char* name);

}  // namespace warpglass::cuda
