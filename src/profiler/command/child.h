#pragma once

#include "base/subprocess.h"

namespace warpglass::profiler {

// The profiled command. Signals wait from the making of this object until wait() passes them on.
class Child {
 public:
  // Call before any thread exists. Throws InputError if there is no such program.
  explicit Child(Invocation command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t start();

  // Returns the exit status as a shell would. The process stays in /proc, for a last reading, until this object goes.
  int wait();

 private:
  Invocation command_;
  pid_t pid_ = 0;
};

}  // namespace warpglass::profiler
