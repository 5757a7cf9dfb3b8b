#pragma once

#include "report/results.h"

namespace warpglass {

// A few lines for a terminal.
std::string kernel_summary(const KernelResult& kernel, const GpuConfig& gpu);
std::string run_summary(const RunResult& run);

std::string duration_text(double nanoseconds);

// Demangled, without its return type and parameters, and cut to a line.
std::string short_kernel_name(const std::string& mangled);

}  // namespace warpglass
