#include "profiler/support/ticker.h"

#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "profiler/support/messages.h"
#include "profiler/support/own_cost.h"

namespace warpglass::profiler {

struct Ticker::Thread {
  using Clock = std::chrono::steady_clock;

  void run(std::chrono::nanoseconds period, const std::function<void(bool)>& tick) {
    const OwnThread accounted;
    pthread_setname_np(pthread_self(), "warpglass");
    try {
      for (auto due = Clock::now() + period; sleep_until(period.count() == 0 ? Clock::time_point::max() : due);) {
        tick(false);
        due = std::max(due + period, Clock::now());
      }
      tick(true);
    } catch (const std::exception& error) {
      warn(std::string("a probe has stopped: ") + error.what());
    }
  }

  // False once it should stop.
  bool sleep_until(Clock::time_point due) {
    std::unique_lock lock(mutex);
    return !wake.wait_until(lock, due, [this] { return stopping; });
  }

  const pid_t owner = getpid();
  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  std::thread thread;
};

Ticker::Ticker() = default;

Ticker::~Ticker() { stop(); }

void Ticker::start(uint64_t period_ns, std::function<void(bool)> tick) {
  stop();
  struct BlockedSignals {
    BlockedSignals() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before;
  } const inherited_by_the_thread;
  auto started = std::make_unique<Thread>();
  started->thread = std::thread(&Thread::run, started.get(), std::chrono::nanoseconds(period_ns), std::move(tick));
  thread_ = std::move(started);
}

bool Ticker::running() const { return thread_ && thread_->owner == getpid(); }

void Ticker::signal_stop() {
  if (!running()) return;
  const std::lock_guard lock(thread_->mutex);
  thread_->stopping = true;
  thread_->wake.notify_one();
}

void Ticker::stop() {
  if (running()) {
    signal_stop();
    thread_->thread.join();
    thread_.reset();
  }
  // A forked child has the object but not the thread: joining it or destroying its condition would hang.
  [[maybe_unused]] const Thread* const abandoned = thread_.release();
}

}  // namespace warpglass::profiler
