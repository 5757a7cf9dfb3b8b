// Removes unfinished files and temporary folders when a signal ends the program, which runs no destructors.
#pragma once

#include <mutex>

#include "base/files.h"

namespace warpglass {

// For the `main` of our own programs; a library leaves signals to its host. The program still ends by the signal.
// A write past `ulimit -f` then fails as on a full disk.
void remove_leftovers_on_signals();

// While one exists, that removal waits, and with it the program's end. Keep it for a moment only.
class Leftovers {
 public:
  Leftovers();

  void add(const Path& path);
  void forget(const Path& path);
  // With its content, if it is a folder.
  void remove(const Path& path);

 private:
  std::lock_guard<std::mutex> lock_;
};

}  // namespace warpglass
