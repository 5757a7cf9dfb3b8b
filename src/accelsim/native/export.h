#pragma once

#include "accelsim/files/kernel_list.h"

namespace warpglass::accelsim {

// Writes a native trace as a version 6 kernel file, in the form that the suffix of `kernel_file` names. Returns its
// entry for a kernel list.
ListedKernel export_kernel(const Path& native_trace, uint64_t kernel_id, const Path& kernel_file);
// The same, and adds to `notes` the opcodes in the file that Accel-Sim 2.0 would stop at.
ListedKernel export_kernel(const Path& native_trace, uint64_t kernel_id, const Path& kernel_file,
                           std::vector<std::string>& notes);

}  // namespace warpglass::accelsim
