#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace warpglass {

std::string minutes_and_seconds(double seconds) {
  const long whole = std::lround(std::ceil(seconds));
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

std::string progress_line(const std::string& label, double fraction, double elapsed_seconds) {
  constexpr int kWidth = 20;
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string line = fmt::format("{:<32.32} [{:<{}}] {:3.0f}%", printable(label),
                                 std::string(static_cast<size_t>(fraction * kWidth), '#'), kWidth, fraction * 100);
  if (fraction < 0.01) return line;
  return fmt::format("{}  {} left", line, minutes_and_seconds(elapsed_seconds * (1 - fraction) / fraction));
}

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(double fraction) {
  const Clock::time_point now = Clock::now();
  if (now - last_drawn_ < std::chrono::milliseconds(100)) return;
  last_drawn_ = now;
  if (isatty(STDERR_FILENO) == 0) return;
  drawn_ = true;
  const std::string line = progress_line(label_, fraction, std::chrono::duration<double>(now - start_).count());
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
}

ProgressCallback ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](double fraction) { update(fraction); };
}

}  // namespace warpglass
