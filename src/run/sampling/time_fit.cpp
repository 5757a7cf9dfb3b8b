#include "run/sampling/time_fit.h"

#include <algorithm>
#include <cmath>

namespace warpglass {
namespace {

// How much equal launches in equal surroundings differ, through where their arrays lie.
constexpr double kUsualSpread = 0.005;
constexpr double kUsualSpreadNs = 50;
// One sample cannot show whether its surroundings are those of the others.
constexpr double kUntestedSpread = 0.06;
constexpr double kLeastSpreadOfSizes = 0.004;

}  // namespace

void TimeFit::add(double size, double nanoseconds) {
  const double size_step = size - mean_size_;
  const double time_step = nanoseconds - mean_time_;
  ++count_;
  mean_size_ += size_step / static_cast<double>(count_);
  mean_time_ += time_step / static_cast<double>(count_);
  size_squares_ += size_step * (size - mean_size_);
  time_squares_ += time_step * (nanoseconds - mean_time_);
  products_ += size_step * (nanoseconds - mean_time_);
}

bool TimeFit::has_slope() const { return std::sqrt(size_squares_) > kLeastSpreadOfSizes * mean_size_; }

double TimeFit::variance() const {
  const double usual = (count_ < 2 ? kUntestedSpread : kUsualSpread) * mean_time_ + kUsualSpreadNs;
  const double left_over = std::max(0.0, time_squares_ - slope() * products_);
  return (usual * usual + left_over) / static_cast<double>(count_ - (has_slope() ? 1 : 0));
}

double TimeFit::variance_of_sum(size_t members, double sizes) const {
  const auto others = static_cast<double>(members);
  const double lever = sizes - others * mean_size_;
  return variance() *
         (others + others * others / static_cast<double>(count_) + (has_slope() ? lever * lever / size_squares_ : 0));
}

}  // namespace warpglass
