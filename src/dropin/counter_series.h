#pragma once

#include <memory>

#include "base/files.h"
#include "model/simulator.h"

namespace warpglass::dropin {

// Where a run stands at one sample.
struct SeriesMoment {
  uint64_t kernel_cycle = 0;
  uint64_t total_cycle = 0;
  uint64_t thread_instructions = 0;
  double wall_seconds = 0;
};

// perf_counter_TIMESTAMP.csv.gz in the working folder: a row of cumulative counts for each sample.
class CounterSeries {
 public:
  explicit CounterSeries(const GpuConfig& gpu);
  ~CounterSeries();

  // `now` counts from the start of the launches that are running.
  void add_row(const SeriesMoment& moment, const ChipCounters& now);
  // Makes the last row the starting point of the next launch.
  void end_launch() { earlier_ = row_; }
  void close();

 private:
  class File;

  const GpuConfig& gpu_;
  std::unique_ptr<File> file_;
  std::vector<uint64_t> row_;
  std::vector<uint64_t> earlier_;
  std::string text_;
};

}  // namespace warpglass::dropin
