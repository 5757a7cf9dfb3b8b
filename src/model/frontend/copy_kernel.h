#pragma once

#include <memory>

#include "trace/trace_reader.h"
#include "workload/workload.h"

namespace warpglass {

// The driver does memsets and copies within the GPU with kernels, which need SMs like any other. This makes the trace
// of such a kernel, in which each thread moves 16 bytes.
std::unique_ptr<TraceFile> trace_of_copy_kernel(const std::vector<Transfer>& transfers);

}  // namespace warpglass
