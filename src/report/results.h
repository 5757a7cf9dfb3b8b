// What a simulation found, and the figures that follow from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/simulator.h"
#include "workload/workload.h"

namespace warpglass {

struct KernelAdvice;
struct RunAdvice;

struct KernelResult {
  size_t index = 0;  // among the input's launches, from 0
  LaunchHeader header;
  std::optional<KernelTiming> timing;
  std::string error;                  // why there is no timing
  bool is_bad_input = false;          // it could not be read, or does not fit the GPU
  std::optional<size_t> reused_from;  // it is estimated, and has this sample's counters
  double reading_seconds = 0;
  double emulation_seconds = 0;
  double model_seconds = 0;
  std::optional<double> start_ns;  // without it, the launch follows the one before after launch.gap
  uint64_t stream = 0;             // each branch of a graph has its own
  LaunchMode launch_mode = LaunchMode::stream;
  bool is_steered_by_clock = false;            // so its trace follows the emulator's crude clock
  bool calls_driver = false;                   // see TraceInfo
  uint32_t tensor_input_bits = 0;              // of the matrix products that its code has most of; 0 if it has none
  bool uses_wgmma = false;                     // for those
  std::shared_ptr<const KernelAdvice> advice;  // with RunOptions::advises
};

// A copy or memset.
struct TransferResult {
  Node node;
  double start_ns = 0;
  double nanoseconds = 0;
  Counters counters;
};

struct RunResult {
  GpuConfig gpu;
  bool cold = false;
  std::vector<KernelResult> kernels;
  std::vector<TransferResult> transfers;
  Omissions omissions;
  std::vector<std::string> notes;           // sentences on what else the total leaves out
  std::optional<LaunchMode> launch_mode;    // if it was overridden
  size_t unfinished = 0;                    // nodes that had not ended when the run was interrupted
  std::optional<double> sampling_error_ns;  // if nodes were sampled, how far the total may be from that of timing all
  // Set if this is one of many repetitions. The governor has then lowered gpu.chip.sm_clock as far as it had to.
  struct Sustained {
    double full_clock_mhz = 0;
  };
  std::optional<Sustained> sustained;
  std::shared_ptr<const RunAdvice> advice;  // with RunOptions::advises
};

// As Nsight Compute would report it.
uint64_t profiled_cycles(const KernelTiming& timing, const GpuConfig& gpu);

struct Share {
  std::string name;  // a key in results
  double fraction = 0;
  std::string title;  // for a person, where the name will not do
};

// How much of the kernel's time each kind of unit was in use, the busiest first.
std::vector<Share> unit_utilisation(const KernelTiming& timing, const GpuConfig& gpu);
// How the warps spent their cycles, the commonest first, by Nsight Compute's names for the reasons.
std::vector<Share> stall_shares(const Counters& counters);

double achieved_occupancy(const KernelTiming& timing, const GpuConfig& gpu);
double dram_bytes_per_ns(const KernelTiming& timing);

// Of a run or a part of it, without the profiler's fixed cost.
struct Total {
  std::string tag;  // the layer or operator
  size_t kernels = 0;
  uint64_t cycles = 0;
  double kernel_nanoseconds = 0;  // summed, so that overlap counts twice
  // From the first node's start to the last one's end. The parts add up to the whole: nodes that overlap share that
  // time equally, and a gap belongs to the node that ends it.
  double nanoseconds = 0;
  size_t transfers = 0;
  double transfer_nanoseconds = 0;
  size_t failed = 0;      // launches, whose time is missing
  size_t unfinished = 0;  // nodes of the whole run, any of which may belong here
  double joules = 0;      // of the board: its nodes' own, and idle power for `nanoseconds`
};

Total run_total(const RunResult& run);
// In order of first appearance; empty if no launch has a tag.
std::vector<Total> totals_by_tag(const RunResult& run);
// By what `rename` makes of the tags, the longest first.
std::vector<Total> totals_by_renamed_tag(const RunResult& run,
                                         const std::function<std::string(const std::string&)>& rename);
// By PyTorch operator and shapes, the longest first; empty if no node has an operator.
std::vector<Total> totals_by_operator(const RunResult& run);
// By mangled name, the longest first; copies and memsets have none.
std::vector<Total> totals_by_kernel(const RunResult& run);

}  // namespace warpglass
