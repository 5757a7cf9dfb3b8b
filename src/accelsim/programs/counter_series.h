#pragma once

#include <memory>

#include "base/files.h"
#include "model/simulator.h"

namespace warpglass::accelsim {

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

  void add_row(const SeriesMoment& moment, const ChipCounters& now);
  // The rows so far outlast a kill, and occupancy is counted from here.
  void end_launch();
  void close();

 private:
  class File;

  void save_rows();

  const GpuConfig& gpu_;
  std::unique_ptr<File> file_;
  Counters last_row_;
  Counters at_last_end_;
  std::string text_;  // rows that are not saved yet
  double saved_at_seconds_ = 0;
};

}  // namespace warpglass::accelsim
