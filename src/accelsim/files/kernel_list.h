// kernelslist.g and its raw forerunners: host copies and kernel files, in running order.
#pragma once

#include <vector>

#include "base/files.h"
#include "base/launch_header.h"

namespace warpglass::accelsim {

inline constexpr const char* kKernelListName = "kernelslist.g";

struct ListedKernel {
  Path path;
  std::vector<AddressRange> host_copies;  // since the kernel before
};

struct KernelList {
  std::vector<ListedKernel> kernels;
  std::vector<AddressRange> final_copies;  // after the last kernel
  std::vector<Path> read_from;             // the lists' own files
};

// Whether `path` is a list, a kernel file, or a folder that holds either, directly or in traces/.
bool is_accel_sim_input(const Path& path);

// The kernels of any such path; never none. A folder's lists, one for each context, follow each other.
KernelList find_kernels(const Path& path);

// Throws InputError, with the line, for a kernel file that is missing or a copy that is garbled.
KernelList read_kernel_list(const Path& path);

// Kernel files are named relative to the list's folder.
std::string kernel_list_text(const Path& folder, const KernelList& list);
void write_kernel_list(const Path& path, const KernelList& list);

// The lists that a tracer left in a folder, by name.
std::vector<Path> find_raw_lists(const Path& folder);

// "kernel-3" for any of kernel-3.trace, .traceg, .traceg.xz and .tracez.
std::string kernel_stem(const Path& path);

}  // namespace warpglass::accelsim
