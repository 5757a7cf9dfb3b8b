#include "emu/emulator.h"

#include "base/error.h"
#include "base/text.h"
#include "emu/machine/grid.h"
#include "emu/memory/device_heap.h"
#include "emu/memory/operand_sample.h"
#include "emu/monitor.h"
#include "emu/observed_run.h"

namespace warpglass {
namespace emu {
namespace {

constexpr size_t kGridWorkspaceBytes = 4096;

const LaunchHeader& hopper_header(const Snapshot& snapshot) {
  const LaunchHeader& header = snapshot.header;
  if (header.arch != "sm_90" && header.arch != "sm_90a")
    throw InputError("the launch's code is for {}, and only Hopper's (sm_90) can be executed", printable(header.arch));
  return header;
}

Occupancy occupancy_of(const LaunchShape& shape, const GpuConfig& gpu, const Probe& probe) {
  Occupancy occupancy = compute_occupancy(gpu, shape);
  if (probe.runs_clusters_in_turn) occupancy.resident_clusters = 1;
  return occupancy;
}

const Kernel& watched_by(LaunchMonitor* monitor, Kernel& kernel) {
  if (monitor != nullptr) kernel.tell_monitor_of(monitor->choose_instructions(kernel));
  return kernel;
}

class Emulation {
 public:
  Emulation(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options, const Probe& probe)
      : options_(options),
        header_(snapshot.header),
        probe_(probe),
        sms_(gpu.chip.sms),
        occupancy_(occupancy_of(hopper_header(snapshot).shape, gpu, probe)),
        info_{snapshot.header, probe.program == nullptr ? parse_listing(snapshot.listing, "code.sass")
                               : options.trace_path     ? *probe.program
                                                        : Program()},
        banks_(constant_banks_of(snapshot, sms_)),
        kernel_(probe.program != nullptr ? *probe.program : info_.program, banks_),
        planner_(watched_by(probe.monitor, kernel_), options.needs_output, options.schedule == Schedule::shaken),
        memory_(snapshot.regions, options.memory_source, probe.lazy_memory, probe.live_memory, probe.read_regions,
                probe.finish_reading),
        threads_(probe.observer != nullptr || probe.monitor != nullptr || may_use_heap(kernel_.program(), banks_)
                     ? 1
                     : std::min<uint64_t>(options.threads, snapshot.header.shape.clusters())) {
    memory_.add_private(kParameterBankAddress, banks_.at(0));
    if (const auto bank = banks_.find(kConstantVariablesBank); bank != banks_.end() && !bank->second.empty())
      memory_.add_private(kConstantVariablesAddress, bank->second);
    if (snapshot.header.shape.cooperative)
      memory_.add_private(kGridWorkspaceAddress, std::string(kGridWorkspaceBytes, 0));
  }

  EmulationResult run() {
    for (;;) {
      try {
        return attempt();
      } catch (const MissingValue& missing) {
        planner_.learn(missing);
      } catch (const RaceBetweenThreads&) {
        threads_ = 1;
      }
      ++restarts_;
    }
  }

 private:
  EmulationResult attempt() {
    const Plan plan = planner_.plan();
    // Floating-point sums depend on their order.
    ThreadPool pool(plan.adds_floats_unordered ? 1 : threads_);
    const bool traced = options_.trace_path.has_value();
    const bool detects_races = pool.threads() > 1 && traced && plan.reads_global;
    const bool reads_operands = traced && probe_.lazy_memory == nullptr;
    memory_.begin_run({.undoes = plan.skips_stores || detects_races || reads_operands,
                       .tracks_poison = plan.skips_stores && plan.reads_global,
                       .detects_races = detects_races,
                       .locks_atomics = pool.threads() > 1,
                       .observer = probe_.observer});
    StoreLedger ledger(plan.polls_global_memory);
    const LaunchShape& shape = info_.header.shape;
    const Launch launch = {shape,
                           kernel_,
                           plan,
                           memory_,
                           ledger,
                           occupancy_,
                           sms_,
                           options_.schedule,
                           traced,
                           thread_indices_of(shape),
                           {},
                           probe_.chosen_clusters,
                           probe_.indexed_loads,
                           probe_.monitor,
                           probe_.poisons_shared,
                           probe_.timed_clock};
    if (probe_.monitor != nullptr) probe_.monitor->begin(launch);
    std::optional<TraceWriter> writer;
    if (traced) writer.emplace(*options_.trace_path);
    const uint64_t instructions = Grid(launch, options_, pool, writer ? &*writer : nullptr).run();

    const bool interacted = ledger.blocks_met() && shape.clusters() > 1;
    if (interacted) info_.residency = Residency{sms_, occupancy_.blocks_per_sm, occupancy_.resident_clusters};
    info_.awaited_words = ledger.awaited_words();
    info_.header.host_memory = header_.host_memory;  // which live memory may have added to
    info_.calls_driver = launch.calls_driver;
    if (reads_operands) {
      info_.header.operands =
          statistics_of(memory_.operand_sample().lines(), std::bind_front(&GlobalMemory::read_original, &memory_));
    }
    memory_.finish_reading();
    if (writer) writer->commit(info_);
    if (probe_.at_end) probe_.at_end(memory_, plan);
    info_.warp_instructions = instructions;
    if (probe_.written != nullptr) *probe_.written = std::move(info_);
    return {instructions, interacted, memory_.finish(), restarts_, launch.printed.text()};
  }

  const EmulationOptions& options_;
  const LaunchHeader& header_;
  const Probe& probe_;
  uint32_t sms_;
  Occupancy occupancy_;
  TraceInfo info_;
  ConstantBanks banks_;
  Kernel kernel_;
  Planner planner_;
  GlobalMemory memory_;
  int threads_;
  int restarts_ = 0;
};

}  // namespace

EmulationResult emulate_observed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                                 const StoreObserver* observer) {
  return emulate_probed(snapshot, gpu, options, {.observer = observer});
}

EmulationResult emulate_probed(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options,
                               const Probe& probe) {
  return Emulation(snapshot, gpu, options, probe).run();
}

}  // namespace emu

EmulationResult emulate(Snapshot& snapshot, const GpuConfig& gpu, const EmulationOptions& options) {
  return emu::emulate_observed(snapshot, gpu, options, nullptr);
}

}  // namespace warpglass
