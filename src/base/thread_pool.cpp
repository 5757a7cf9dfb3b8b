#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "base/untaken_indices.h"

namespace warpglass {
namespace {

constexpr int kSpinsBeforeYield = 256;
constexpr int kSpinsBeforeSleep = 1024;

void relax(int spins, bool crowded) {
  if (crowded || spins > kSpinsBeforeYield) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

int available_cores() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
}

ThreadPool::ThreadPool(int threads)
    : threads_(std::max(threads, 1)), crowded_(threads > available_cores()), shares_(new UntakenIndices[threads_]) {
  for (int thread = 1; thread < threads_; ++thread) workers_.emplace_back(&ThreadPool::serve, this, thread);
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++loop_number_;
  loop_number_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(size_t count, const void* closure, Call call) {
  closure_ = closure;
  call_ = call;
  unfinished_.store(count, std::memory_order_relaxed);
  for (int thread = 0; thread < threads_; ++thread)
    shares_[thread].offer(count * thread / threads_, count * (thread + 1) / threads_);
  ++loop_number_;
  loop_number_.notify_all();
  take_work(0);
  for (int spins = 0; unfinished_.load(std::memory_order_acquire) != 0; ++spins) relax(spins, crowded_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::take_work(int thread) {
  size_t finished = 0;
  for (int step = 0; step < threads_; ++step) {
    while (const std::optional<uint32_t> taken = shares_[(thread + step) % threads_].take(step == 0)) {
      const size_t index = *taken;
      try {
        call_(closure_, index, thread);
      } catch (...) {
        const std::lock_guard lock(failure_mutex_);
        if (!failure_ || index < failure_index_) {
          failure_ = std::current_exception();
          failure_index_ = index;
        }
      }
      ++finished;
    }
  }
  if (finished != 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::serve(int thread) {
  for (uint32_t seen = 0;;) {
    for (int spins = 0; loop_number_.load(std::memory_order_acquire) == seen; ++spins) {
      if (spins < (crowded_ ? 4 : kSpinsBeforeSleep)) {
        relax(spins, crowded_);
      } else {
        loop_number_.wait(seen);
      }
    }
    seen = loop_number_;
    if (stopping_) return;
    take_work(thread);
  }
}

}  // namespace warpglass
