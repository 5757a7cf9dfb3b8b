#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::profiler {

inline constexpr const char* kGateFile = "gate";

// A file in shared memory by which the sampler holds the profiled processes' launches between bursts. The sampler keeps
// it locked, so a gate whose keeper has died holds nobody.
class LaunchGate {
 public:
  enum class Role { keeper, launcher };

  LaunchGate(const Path& path, Role role) {
    const bool keeper = role == Role::keeper;
    descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC | (keeper ? O_CREAT : 0), 0666);
    void* memory = MAP_FAILED;
    if (descriptor_ >= 0 &&
        (!keeper || (flock(descriptor_, LOCK_EX) == 0 && ftruncate(descriptor_, sizeof(Flags)) == 0))) {
      memory = mmap(nullptr, sizeof(Flags), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    }
    if (memory == MAP_FAILED) throw InputError("cannot share {}: {}", path.string(), std::strerror(errno));
    flags_ = static_cast<Flags*>(memory);
  }
  LaunchGate(const LaunchGate&) = delete;
  LaunchGate& operator=(const LaunchGate&) = delete;
  ~LaunchGate() {
    munmap(flags_, sizeof(Flags));
    close(descriptor_);
  }

  // The keeper's side.
  bool someone_waits() const { return flags_->waiting; }
  void set_open(bool open) {
    flags_->open = open;
    flags_->waiting = false;
  }

  // Waits until it is open. False if the keeper has gone.
  bool pass() {
    while (!flags_->open) {
      if (flock(descriptor_, LOCK_SH | LOCK_NB) == 0) return false;
      flags_->waiting = true;
      usleep(100);
    }
    return true;
  }

 private:
  struct Flags {
    std::atomic<bool> open;
    std::atomic<bool> waiting;
  };

  int descriptor_;
  Flags* flags_;
};

}  // namespace warpglass::profiler
