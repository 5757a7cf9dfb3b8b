#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace warpglass::profiler {

// A thread that calls a function at a steady rate, and a last time when it is stopped. It takes none of the program's
// signals, and an exception ends only the thread, with a message.
class Ticker {
 public:
  Ticker();
  ~Ticker();

  // A period of 0 gives only the last call.
  void start(uint64_t period_ns, std::function<void(bool last)> tick);
  void signal_stop();
  void stop();
  bool running() const;

 private:
  struct Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace warpglass::profiler
