#pragma once

#include <cstdint>
#include <ctime>
#include <mutex>

// What the profiler's threads cost, so that it is not charged to the program that they live in.
namespace warpglass::profiler {

// While it exists, the calling thread's CPU time counts as the profiler's.
class OwnThread {
 public:
  OwnThread();
  OwnThread(const OwnThread&) = delete;
  OwnThread& operator=(const OwnThread&) = delete;
  ~OwnThread();

 private:
  clockid_t clock_ = 0;
};

uint64_t own_cpu_ns();

struct OwnWrites {
  std::mutex mutex;  // held from a write until it is counted
  uint64_t bytes = 0;
};

OwnWrites& own_writes();

}  // namespace warpglass::profiler
