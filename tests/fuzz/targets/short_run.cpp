#include "short_run.h"

#include <set>

#include "base/error.h"
#include "fuzz_target.h"
#include "gpu/gpu_file.h"
#include "model/simulator.h"

namespace warpglass::fuzz {
namespace {

constexpr uint64_t kMostWarps = 64;
constexpr uint64_t kMostLocalBytes = 4096;
constexpr uint64_t kMostMemoryBytes = 1 << 16;
constexpr uint64_t kMostInstructions = 100'000;
constexpr uint64_t kMostCycles = 100'000;

const GpuConfig& small_gpu() {
  static const GpuConfig gpu = load_gpu("h100", {"chip.sms=4", "chip.gpcs=1", "chip.unclustered_sms=0",
                                                 "l2.size=0.0625", "l2.slices=4", "dram.channels=2"});
  return gpu;
}

}  // namespace

void require_small(const LaunchShape& shape) {
  if (shape.grid.count() * shape.warps_per_block() > kMostWarps || shape.local_bytes > kMostLocalBytes)
    throw InputError("too many threads to fuzz");
}

void require_small(const Snapshot& snapshot) {
  require_small(snapshot.header.shape);
  if (snapshot.memory_bytes() > kMostMemoryBytes) throw InputError("too much memory to fuzz");
}

Path emulate_briefly(Snapshot& snapshot, EmulationOptions options) {
  options.trace_path = scratch_folder() / "emulated.wgtrace";
  options.instruction_budget = kMostInstructions;
  emulate(snapshot, small_gpu(), options);
  return *options.trace_path;
}

void simulate_briefly(const Path& trace) {
  const TraceFile file(trace);
  require_small(file.info().header.shape);
  Simulator simulator(small_gpu());
  for (const AddressRange& copy : file.info().header.host_copies) simulator.preload_l2(copy);
  simulator.run(file, {.watch = [](uint64_t cycle, const ChipCounters&) { return cycle < kMostCycles; },
                       .watch_cycles = kMostCycles,
                       .observe = ObserveOptions{}});
}

void run_briefly(Snapshot& snapshot, size_t variant) {
  const Path trace = emulate_briefly(snapshot, {.needs_output = variant % 4 != 0,
                                                .schedule = variant % 4 == 1 ? Schedule::shaken : Schedule::standard});
  try {
    simulate_briefly(trace);
  } catch (const InputError& error) {
    throw std::logic_error(fmt::format("the model refuses the emulator's trace: {}", error.what()));
  }
}

std::vector<Snapshot> small_launches() {
  std::vector<Snapshot> launches;
  for (const Path& folder : std::set<Path>(std::filesystem::directory_iterator("tests/data/launches"), {})) {
    try {
      require_small(read_snapshot(folder, WithMemory::no));
    } catch (const InputError&) {
      continue;
    }
    launches.push_back(read_snapshot(folder));
  }
  return launches;
}

}  // namespace warpglass::fuzz
