// A GPU for a running program. Work is carried out as it is issued, and its timing is left to a Timekeeper.
#pragma once

#include "capture/work_order.h"
#include "emu/observed_run.h"
#include "launch/capture_file.h"
#include "live/clock_timer.h"
#include "live/module.h"
#include "live/timekeeper.h"
#include "workload/filter.h"

namespace warpglass::live {

struct LiveSettings {
  int threads = 1;
  bool times = true;
  std::string kernels;  // only these launches are timed and saved; see LaunchFilter
  size_t first_launch = 0;
  Path capture_folder;          // empty for no capture
  uint64_t checked_blocks = 0;  // of each launch, for races and missing waits
  bool times_clock = false;     // clock() gives the model's cycles
};

// The value that a memset repeats.
struct FillPattern {
  uint32_t value = 0;
  uint32_t bytes = 1;
};

// One thread at a time may use it.
class LiveGpu {
 public:
  LiveGpu(const GpuConfig& config, LiveSettings settings, std::unique_ptr<Timekeeper> timekeeper);

  const GpuConfig& config() const { return config_; }
  const LiveSettings& settings() const { return settings_; }
  MemorySpace& memory() { return memory_; }
  WorkOrder& order() { return order_; }
  Timekeeper& timekeeper() { return *timekeeper_; }

  // Lets kernels follow any pointer into the host's memory.
  void share_host_memory() { shares_host_memory_ = true; }
  // Any thread may call these two.
  std::optional<LiveAllocation> reachable_at(Address address);
  LiveModule::Code code_of(const KernelCall& call, int threads) const;

  struct Done {
    SaveNode save;             // for WorkOrder or GraphRun to place it
    std::string printed;       // by a kernel
    std::exception_ptr fault;  // a KernelError
  };
  // `checkpoint` is called now and then, and may throw.
  Done launch(const KernelCall& call, const std::function<void()>& checkpoint = {});
  // Each side lies in one allocation, or else in pageable memory. Without a source, it is a memset.
  Done transfer(const Transfer& transfer, FillPattern pattern = {});

  // In nanoseconds; 0 if nothing is timed.
  double end_of(const Waits& work);

 private:
  // Notes where in the host's memory each piece came from.
  MemorySource copies_for(LaunchHeader& header, std::map<Address, char*>& homes);
  void check_on_copies(LiveModule::Code& code, size_t launch, const ProgressCallback& progress);
  EmulationResult emulate_in_place(LiveModule::Code& code, const EmulationOptions& options);
  EmulationResult emulate_on_copies(LiveModule::Code& code, EmulationOptions options);
  void note_if_on_host(const LiveAllocation& touched, LaunchHeader& header) const;

  const GpuConfig config_;
  const LiveSettings settings_;
  const LaunchFilter filter_;
  std::unique_ptr<Timekeeper> timekeeper_;
  MemorySpace memory_;
  WorkOrder order_;
  std::optional<CaptureWriter> capture_;
  std::optional<ClockTimer> clock_timer_;
  emu::TimedClock timed_clock_;  // of the launch that is being emulated
  bool shares_host_memory_ = false;
  size_t launches_;
  std::map<std::string, uint64_t> instructions_per_block_;  // of each kernel's last launch
};

}  // namespace warpglass::live
