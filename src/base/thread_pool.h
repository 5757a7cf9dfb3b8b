#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace warpglass {

class UntakenIndices;

// The cores that this process may run on.
int available_cores();

// Runs short parallel loops, one after another, with little delay between them.
//
// Each thread starts on its own share of the indices, so that data stays in one core's cache from loop to loop, and
// then takes from the others. A loop waits for its items and never for a thread, so spare threads cost nothing.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int threads() const { return threads_; }

  // Calls work(index, thread) for each index below `count`. If several throw, the lowest index's exception is rethrown.
  template <class Work>
  void for_each(size_t count, const Work& work) {
    if (threads_ == 1 || count < 2) {
      for (size_t index = 0; index < count; ++index) work(index, 0);
      return;
    }
    run(count, &work,
        [](const void* closure, size_t index, int thread) { (*static_cast<const Work*>(closure))(index, thread); });
  }

 private:
  using Call = void (*)(const void* closure, size_t index, int thread);

  void run(size_t count, const void* closure, Call call);
  void take_work(int thread);
  void serve(int thread);

  int threads_;
  bool crowded_;
  std::unique_ptr<UntakenIndices[]> shares_;
  const void* closure_ = nullptr;
  Call call_ = nullptr;
  alignas(64) std::atomic<size_t> unfinished_{0};
  alignas(64) std::atomic<uint32_t> loop_number_{0};
  std::atomic<bool> stopping_{false};
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  size_t failure_index_ = 0;
  std::vector<std::thread> workers_;
};

}  // namespace warpglass
