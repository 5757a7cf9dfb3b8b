#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace warpglass::profiler {

// The profiled command. It is forked at once, so that probes can be given its number, and runs only when released.
class Child {
 public:
  using Variables = std::vector<std::pair<std::string, std::string>>;

  // Call before any thread exists.
  Child(const std::vector<std::string>& command, const Variables& variables);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }

  // Releases it, passes signals on, and returns its exit status as a shell would. The process stays in /proc, for a
  // last reading, until this object goes.
  int run();

 private:
  pid_t pid_ = 0;
  int gate_ = -1;
};

}  // namespace warpglass::profiler
