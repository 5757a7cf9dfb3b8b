#pragma once

#include <chrono>
#include <map>

#include "base/launch_header.h"
#include "model/simulator.h"

namespace warpglass::accelsim {

// Prints Accel-Sim's statistics after each kernel, in the spelling that its scripts search for.
class Statistics {
 public:
  explicit Statistics(const GpuConfig& gpu) : gpu_(gpu) {}

  // In the order that they end.
  void report(const LaunchHeader& launch, const KernelTiming& timing);

  // Of the launches reported so far. The cycles include each one's launch latency.
  uint64_t total_cycles() const { return cycles_; }
  double elapsed_seconds() const;

 private:
  void print_progress(const LaunchHeader& launch, const KernelTiming& timing) const;
  void print_memory(uint64_t stream);
  void print_speed() const;

  const GpuConfig& gpu_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  uint64_t launches_ = 0;
  uint64_t cycles_ = 0;
  uint64_t blocks_ = 0;
  uint64_t warp_instructions_ = 0;
  uint64_t thread_instructions_ = 0;
  Counters counters_;
  std::map<uint64_t, Counters> counters_by_stream_;
};

}  // namespace warpglass::accelsim
