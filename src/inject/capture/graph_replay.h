#pragma once

#include "inject/capture/api_call.h"

namespace warpglass::inject {

// Counts the kernels, copies and memsets of a graph launch, and captures the wanted ones.
//
// To see memory between kernels, our copy of the graph is run in parts, and the program's launch must then do nothing.
// CUPTI cannot cancel a call, but the driver reads the parameters back after the callback, so `executable` is swapped
// for an empty graph. Nothing promises that, so it is first tried on a launch of our own.
AfterCall capture_graph_launch(ProcessState& state, CUgraphExec& executable, CUstream stream);

// True, having made the swap, if this thread's graph launch is that trial.
bool serve_swap_trial(CUgraphExec& executable);

}  // namespace warpglass::inject
