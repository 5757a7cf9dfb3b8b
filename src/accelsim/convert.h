#pragma once

#include "accelsim/files/kernel_list.h"
#include "accelsim/files/rewrite.h"

namespace warpglass::accelsim {

struct Conversion {
  Path from;
  Path to;
  uint64_t kernel_id = 1;
  std::vector<AddressRange> host_copies;  // given for a kernel file; filled in from a native trace
  std::vector<std::string> notes;         // filled in
};

// Converts each kernel, several at a time. The suffix of `to` picks the form; either side may be a native trace.
// Here and in convert_run, an output that is one of the inputs is refused before anything is written.
void convert_kernels(std::vector<Conversion>& conversions, LonelyWaits lonely_waits, int threads);

// Whether a file is named as the native traces of a run are: 000.wgtrace and so on.
bool is_numbered_trace(const std::string& name);

// Converts a whole run into `folder`: to numbered native traces, or to kernel files with `suffix` and a kernelslist.g.
// An earlier run there is replaced whole or not at all.
std::vector<Conversion> convert_run(const KernelList& run, const Path& folder, std::string_view suffix, int threads);

}  // namespace warpglass::accelsim
