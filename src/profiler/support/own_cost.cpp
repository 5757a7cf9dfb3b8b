#include "profiler/support/own_cost.h"

#include <pthread.h>

#include <vector>

#include "profiler/support/clock.h"

namespace warpglass::profiler {
namespace {

struct OwnThreads {
  std::mutex mutex;
  std::vector<clockid_t> running;
  uint64_t ended_ns = 0;
};

// Never destroyed: a probe may outlive the program's other statics.
OwnThreads& own_threads() {
  static auto* const threads = new OwnThreads;
  return *threads;
}

}  // namespace

OwnThread::OwnThread() {
  pthread_getcpuclockid(pthread_self(), &clock_);
  const std::lock_guard lock(own_threads().mutex);
  own_threads().running.push_back(clock_);
}

OwnThread::~OwnThread() {
  const std::lock_guard lock(own_threads().mutex);
  std::erase(own_threads().running, clock_);
  own_threads().ended_ns += read_clock(clock_);
}

uint64_t own_cpu_ns() {
  const std::lock_guard lock(own_threads().mutex);
  uint64_t total = own_threads().ended_ns;
  for (const clockid_t clock : own_threads().running) total += read_clock(clock);
  return total;
}

OwnWrites& own_writes() {
  static auto* const writes = new OwnWrites;
  return *writes;
}

}  // namespace warpglass::profiler
