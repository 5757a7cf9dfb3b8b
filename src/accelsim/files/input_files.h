#pragma once

#include <map>

#include "accelsim/files/kernel_list.h"

namespace warpglass::accelsim {

// The files that a command reads, known under any of their names and links.
class InputFiles {
 public:
  void add(const Path& file);
  // Its kernel files, and the lists that named them.
  void add(const KernelList& list);

  // Throws InputError if `output` is one of them.
  void require_spared(const Path& output) const;

 private:
  std::map<std::pair<uint64_t, uint64_t>, Path> by_device_and_inode_;
};

}  // namespace warpglass::accelsim
