#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace warpglass {

// Told now and then, by one thread, what fraction of a job is done. May be empty.
using ProgressCallback = std::function<void(double fraction)>;

// A bar with the time left, drawn on stderr if that is a terminal and erased at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(double fraction);
  ProgressCallback callback();

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_drawn_ = start_;
  bool drawn_ = false;
};

// "1:05", rounded up.
std::string minutes_and_seconds(double seconds);
std::string progress_line(const std::string& label, double fraction, double elapsed_seconds);

}  // namespace warpglass
