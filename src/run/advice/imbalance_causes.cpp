// Work that some lanes of a warp, or some warps of a block, do while the others wait.
#include <unordered_map>
#include <utility>

#include "model/sm/issue/warp.h"
#include "run/advice/experiment.h"

namespace warpglass::advice {
namespace {

// Traffic to global memory stays whoever does the work, and others may wait for what synchronises.
bool may_be_dropped(const Instruction& instruction) {
  const OpClass kind = instruction.op_class;
  if (kind == OpClass::load || kind == OpClass::store || kind == OpClass::atomic)
    return instruction.space == Space::shared || instruction.space == Space::local;
  return kind == OpClass::constant_load || (kind > OpClass::nop && kind <= OpClass::shuffle);
}

// A wait for an mbarrier takes effect at the instruction that needs its answer, so that one stays too.
std::vector<bool> droppable_instructions(const KernelProfile& kernel) {
  uint8_t answers = 0;
  for (const Site* check :
       kernel.sites_where([](const Site& site) { return site.instruction->op_class == OpClass::mbarrier; }))
    answers |= 1 << check->instruction->control.write_scoreboard;
  return kernel.mask_of(kernel.sites_where([&](const Site& site) {
    return may_be_dropped(*site.instruction) && (site.instruction->control.wait_mask & answers) == 0;
  }));
}

// Where a chosen branch splits a warp, all lanes follow one of them, picked at random. So each path runs as often as
// it would if the lanes that take it were gathered into whole warps.
class FollowOneLane {
 public:
  FollowOneLane(const std::vector<bool>& branches, const std::vector<bool>& droppable, uint64_t block)
      : branches_(&branches), droppable_(&droppable), random_(block) {}

  void operator()(Step step, WarpRecorder& out) {
    if (std::exchange(warp_, step.warp) != step.warp) whole_ = 0;
    if (lane_count(step.active) >= lane_count(whole_)) {
      whole_ = step.active;
      follows_branch_ = (*branches_)[step.index];
      leader_ = 0;
      return step.copy(out);
    }
    if (!follows_branch_) return step.copy(out);
    if (leader_ == 0) leader_ = pick_lane();
    if ((step.active & leader_) == 0 && (*droppable_)[step.index]) return;
    step.active = whole_;
    if ((step.words & kStepGuardMask) == 0) step.executing = whole_;
    step.copy(out);
  }

 private:
  LaneMask pick_lane() {
    random_ = (random_ + 1) * 0x9e3779b97f4a7c15;
    LaneMask lanes = whole_;
    for (uint64_t skipped = (random_ >> 32) * lane_count(whole_) >> 32; skipped != 0; --skipped) lanes &= lanes - 1;
    return lanes & -lanes;
  }

  const std::vector<bool>* branches_;
  const std::vector<bool>* droppable_;
  uint64_t random_;
  uint32_t warp_ = UINT32_MAX;
  LaneMask whole_ = 0, leader_ = 0;
  bool follows_branch_ = false;
};

// Keeps one in `helpers` of a loop's turns, or of the instructions of code that runs once.
BlockEditors thinned(const KernelProfile& kernel, const Sites& sites, uint32_t helpers) {
  Sites in_loops = sites;
  std::erase_if(in_loops, [&](const Site* site) { return !kernel.innermost_loop_of(*site); });
  return [repeats = kernel.mask_of(in_loops), droppable = droppable_instructions(kernel),
          helpers](uint64_t) -> StepEditor {
    return [&repeats, &droppable, helpers, turns = std::unordered_map<uint64_t, uint32_t>()](
               const Step& step, WarpRecorder& out) mutable {
      const uint32_t turn = repeats[step.index] ? turns[uint64_t{step.warp} << 32 | step.index]++ : step.index;
      if (turn % helpers == 0 || !droppable[step.index]) step.copy(out);
    };
  };
}

// Warps that only drive the tensor cores or the TMA engine would not be faster with help.
bool drives_engine(const Sites& sites) {
  return std::ranges::any_of(sites, [](const Site* site) {
    return site->instruction->op_class == OpClass::wgmma || site->instruction->op_class == OpClass::bulk_copy;
  });
}

bool has_one_lane(const Site& site) { return site.tally->threads == site.tally->executions; }

// As in `if (lane == 0)`: there are no others like that lane to gather into a warp.
bool elects_one_lane(const KernelProfile& kernel, const Site& branch) {
  const Site* const next = kernel.after(branch);
  return next != nullptr && has_one_lane(*next) && next->instruction->mnemonic != "BSYNC";
}

void add_serial_loop(const KernelProfile& kernel, Experiments& experiments) {
  const Sites sites = kernel.sites_where([&](const Site& site) {
    const std::optional<Loop> loop = has_one_lane(site) ? kernel.innermost_loop_of(site) : std::nullopt;
    return loop && has_one_lane(*loop->head);
  });
  if (sites.empty() || drives_engine(sites) || kernel.shape().block.count() == 1) return;
  const Weight cycles = &Site::cycles;
  const Site& worst = heaviest(by_line(sites, cycles)[0], cycles);
  const double share = total(sites, cycles) / kernel.count(Counter::warps_active) * kernel.shape().warps_per_block() /
                       std::popcount(worst.tally->warps);
  experiments.push_back(
      {{"divergence", "loop on one lane",
        "One lane runs this loop while the rest of its warp is idle. Share its iterations among the lanes, "
        "and combine their results with shuffles.",
        worst.place},
       std::min(1.0, share),
       editing(kernel, sites, thinned(kernel, sites, kWarpLanes))});
}

void add_divergence(const KernelProfile& kernel, Experiments& experiments) {
  const Weight idled = count_of(&InstructionTally::idled_lanes);
  const Sites all = kernel.sites_where([&](const Site& site) {
    return site.tally->idled_lanes != 0 && site.instruction->op_class == OpClass::branch &&
           !elects_one_lane(kernel, site);
  });
  for (const Sites& sites : groups_to_try(all, idled)) {
    const Site& worst = heaviest(sites, idled);
    const double share = total(sites, idled) / kWarpLanes / kernel.count(Counter::instructions);
    experiments.push_back(
        {{"divergence", "divergent branch",
          fmt::format("Lanes part at this branch, which leaves {:.0f}% of all issued lanes idle. Sort or regroup the "
                      "work so that the lanes of a warp take the same path.{}",
                      100 * share, other_lines(sites, worst)),
          worst.place},
         share,
         [branches = kernel.mask_of(sites), droppable = droppable_instructions(kernel)](const TraceEditor& editor) {
           return editor.edit_steps([&](uint64_t block) { return FollowOneLane(branches, droppable, block); });
         }});
  }
}

// The cycles for which an instruction held its warps, less those of waiting for other warps.
double working_cycles(const Site& site) {
  const InstructionTally& tally = *site.tally;
  const uint64_t at_barrier = tally.stall_cycles[static_cast<size_t>(Counter::stall_barrier) - kFirstStall];
  // The wait for an mbarrier is booked at the next instruction, which is summed with this one.
  const uint64_t at_mbarrier = site.instruction->op_class == OpClass::mbarrier ? tally.caused_stalls : 0;
  return site.cycles() - static_cast<double>(at_barrier + at_mbarrier);
}

void add_slow_producer(const KernelProfile& kernel, Experiments& experiments) {
  constexpr double kNotableShare = 0.25;
  constexpr uint32_t kMostHelpers = 8;
  const uint32_t warps = kernel.shape().warps_per_block();
  const Weight waits = count_of(&InstructionTally::caused_stalls);
  const Sites meetings = kernel.sites_where([](const Site& site) {
    return site.instruction->op_class == OpClass::block_barrier || site.instruction->op_class == OpClass::mbarrier;
  });
  const double waiting = total(meetings, waits) / kernel.count(Counter::warps_active);
  if (waiting < kNotableShare) return;

  std::map<uint64_t, Sites> by_warps;
  for (const Site* site :
       kernel.sites_where([&](const Site& each) { return 2U * std::popcount(each.tally->warps) <= warps; }))
    by_warps[site->tally->warps].push_back(site);
  for (const auto& [mask, sites] : by_warps) {
    const uint32_t producers = std::popcount(mask);
    const double working = total(sites, working_cycles) / kernel.count(Counter::warps_active) * warps / producers;
    if (working < kNotableShare || drives_engine(sites)) continue;
    const Site& worst = heaviest(by_line(sites, working_cycles)[0], working_cycles);
    if (has_one_lane(worst) && kernel.innermost_loop_of(worst)) continue;  // add_serial_loop() has it
    const uint32_t helpers = std::min(kMostHelpers, warps / producers);
    experiments.push_back(
        {{"slow_producer", "slow producer",
          fmt::format("Code that only {} of a block's {} warps run takes {:.0f}% of their time, while the others wait. "
                      "Share it among more warps; the time is with {} times as many.",
                      producers, warps, 100 * working, helpers),
          worst.place},
         std::min(working, waiting),
         editing(kernel, sites, thinned(kernel, sites, helpers))});
  }
}

}  // namespace

void add_imbalance_experiments(const KernelProfile& kernel, Experiments& experiments) {
  if (kernel.blocks_meet()) return;
  add_divergence(kernel, experiments);
  add_serial_loop(kernel, experiments);
  add_slow_producer(kernel, experiments);
}

}  // namespace warpglass::advice
