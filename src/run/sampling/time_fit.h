#pragma once

#include <cstddef>

namespace warpglass {

// The time of a stratum's members, from its samples: their mean, or a line through them where their sizes differ.
class TimeFit {
 public:
  void add(double size, double nanoseconds);

  size_t count() const { return count_; }
  double mean() const { return mean_time_; }
  double at(double size) const { return mean_time_ + slope() * (size - mean_size_); }
  // Of one member's time about the fit. Few samples say little of it, so a usual spread counts as one more.
  double variance() const;
  // Of the summed time of other members, whose sizes add up to `sizes`.
  double variance_of_sum(size_t members, double sizes) const;

 private:
  bool has_slope() const;
  double slope() const { return has_slope() ? products_ / size_squares_ : 0; }

  size_t count_ = 0;
  double mean_size_ = 0, mean_time_ = 0;
  double size_squares_ = 0, time_squares_ = 0, products_ = 0;  // of the distances from those
};

}  // namespace warpglass
