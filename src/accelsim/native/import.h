#pragma once

#include "accelsim/files/kernel_list.h"

namespace warpglass::accelsim {

// From the file's header alone, so without the cluster's shape.
LaunchHeader read_header_of(const ListedKernel& kernel);

// Streams a kernel file of any form into a native trace. Returns notes on what had to be mended or left out.
std::vector<std::string> import_kernel(const ListedKernel& kernel, const Path& native_trace);

}  // namespace warpglass::accelsim
