#include "base/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <utility>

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
    : threads_(std::max(threads, 1)), crowded_(threads > available_cores()), shares_(new Share[threads_]) {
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
  for (int thread = 0; thread < threads_; ++thread) {
    shares_[thread].range.store(count * thread / threads_ | count * (thread + 1) / threads_ << 32,
                                std::memory_order_release);
  }
  ++loop_number_;
  loop_number_.notify_all();
  take_work(0);
  for (int spins = 0; unfinished_.load(std::memory_order_acquire) != 0; ++spins) relax(spins, crowded_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::take_work(int thread) {
  size_t finished = 0;
  for (int step = 0; step < threads_; ++step) {
    std::atomic<uint64_t>& share = shares_[(thread + step) % threads_].range;
    const bool own = step == 0;
    for (uint64_t range = share.load(std::memory_order_relaxed); static_cast<uint32_t>(range) < range >> 32;) {
      // The owner takes from the front and others from the back, so that the same few items move each time.
      if (!share.compare_exchange_weak(range, own ? range + 1 : range - (uint64_t{1} << 32), std::memory_order_acquire))
        continue;
      const size_t index = own ? static_cast<uint32_t>(range) : (range >> 32) - 1;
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
      range = share.load(std::memory_order_relaxed);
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
