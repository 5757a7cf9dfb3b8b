// Waits for loads, for the copies of a pipeline, and at barriers.
#include "base/wording.h"
#include "gpu/shared_capacity.h"
#include "run/advice/experiment.h"

namespace warpglass::advice {
namespace {

double caused_stalls(const Site& site) { return static_cast<double>(site.tally->caused_stalls); }

double share_of_waits(const KernelProfile& kernel, const Sites& sites) {
  return total(sites, caused_stalls) / kernel.count(Counter::warps_active);
}

double potential_of_waits(const KernelProfile& kernel, const Sites& sites) {
  return std::min(share_of_waits(kernel, sites), kernel.spare_share());
}

bool is_global_load(const Site& site) {
  return site.instruction->op_class == OpClass::load && site.tally->requests > site.tally->local_requests &&
         !site.instruction->has("STRONG");
}

// A turn waits for its slowest load, so all loads of the loop move together.
void add_exposed_latency(const KernelProfile& kernel, Experiments& experiments) {
  constexpr uint32_t kMostTurnsAhead = 4, kSpareRegisters = 16;
  const Sites all = kernel.sites_where([&](const Site& site) {
    if (!is_global_load(site)) return false;
    const std::optional<Loop> loop = kernel.innermost_loop_of(site);
    return !loop || !kernel.chases_pointers(site, *loop);
  });
  if (all.empty()) return;
  Sites sites = by_line(all, caused_stalls)[0];
  const Site& worst = heaviest(sites, caused_stalls);
  const Weight registers = [](const Site& site) { return divide_up(site.instruction->access_bytes(), 4U); };
  auto turn_registers = static_cast<uint32_t>(registers(worst));
  if (const std::optional<Loop> loop = kernel.innermost_loop_of(worst)) {
    sites = all;
    std::erase_if(sites, [&](const Site* site) { return !loop->holds(*site); });
    turn_registers = static_cast<uint32_t>(total(sites, registers));
  } else if (worst.place.line == 0 || 2 * caused_stalls(worst) > total(sites, caused_stalls)) {
    return;  // it is not an unrolled loop whose loads are awaited one by one
  }
  const uint32_t ahead =
      std::min(kMostTurnsAhead * turn_registers, std::clamp(turn_registers, kSpareRegisters, 2 * kSpareRegisters));
  experiments.push_back(
      {.advice = {"exposed_latency", "exposed load latency",
                  fmt::format(
                      "Warps spend {:.0f}% of their time waiting for these loads. Issue them for later iterations "
                      "before using this one's (unroll, prefetch, or add __restrict__); the time is with {} "
                      "registers loaded ahead.{}",
                      100 * share_of_waits(kernel, sites), ahead, other_lines(sites, worst)),
                  worst.place},
       .potential = potential_of_waits(kernel, sites),
       .changes = {.runs_ahead = kernel.mask_of(sites), .bytes_ahead = ahead * kLineBytes}});
}

// Several stages, with several times the bytes that an SM can receive in one trip to DRAM: such a pipeline waits for
// bandwidth, which running ahead of the data would only hide.
bool is_deep(const KernelProfile& kernel, uint32_t stage_bytes) {
  constexpr uint32_t kManyStages = 4, kManyBytes = 96 << 10;
  return kernel.shape().shared_bytes() >= std::max(kManyStages * stage_bytes, kManyBytes);
}

// The most stages that cost no resident block; failing that, the fewest that make a difference.
uint32_t extra_stages(const KernelProfile& kernel, uint32_t stage_bytes) {
  constexpr uint32_t kMostStages = 3;
  const Occupancy& occupancy = kernel.timing.occupancy;
  const auto stages_beside = [&](uint64_t blocks) {
    const uint32_t room = largest_carveout(kernel.gpu.l1) / blocks;
    return (room - std::min(room, occupancy.block_shared_bytes + kLineBytes)) / stage_bytes;
  };
  const uint64_t resident = std::min<uint64_t>(occupancy.blocks_per_sm,
                                               divide_up<uint64_t>(kernel.shape().grid.count(), kernel.gpu.chip.sms));
  const uint32_t free_stages = std::min(kMostStages, stages_beside(resident));
  return free_stages != 0 || kernel.blocks_meet() ? free_stages : std::min(1U, stages_beside(1));
}

void add_pipeline_wait(const KernelProfile& kernel, Experiments& experiments) {
  const auto fills_stage = [&](const Site& site) {
    const std::string& mnemonic = site.instruction->mnemonic;
    const bool is_bulk_load =
        site.tally->bulk_bytes != 0 && (mnemonic == "UTMALDG" || site.instruction->opcode.starts_with("UBLKCP.S.G"));
    return (is_bulk_load || (site.instruction->op_class == OpClass::async_copy && site.tally->requests != 0)) &&
           kernel.innermost_loop_of(site);
  };
  const Sites copies = kernel.sites_where(fills_stage);
  const Sites waits = kernel.sites_where([](const Site& site) {
    const OpClass kind = site.instruction->op_class;
    return site.tally->caused_stalls != 0 &&
           (kind == OpClass::mbarrier || kind == OpClass::dependency_wait || kind == OpClass::async_commit);
  });
  if (copies.empty() || waits.empty()) return;

  // Of a block, for each execution of the busiest copy by a warp that issues it.
  const Weight bytes = [](const Site& site) {
    return static_cast<double>(site.tally->bulk_bytes +
                               site.tally->requests * kWarpLanes * site.instruction->access_bytes());
  };
  const Site& busiest = heaviest(copies, bytes);
  const bool is_bulk = busiest.tally->bulk_bytes != 0;
  const uint32_t issuers = std::popcount(busiest.tally->warps);
  Sites sites = copies;
  std::erase_if(sites, [&](const Site* site) { return (site->tally->bulk_bytes != 0) != is_bulk; });
  const auto stage_bytes = static_cast<uint32_t>(std::min<double>(
      kernel.shape().shared_bytes(), total(sites, bytes) * issuers / static_cast<double>(busiest.tally->executions)));
  const uint32_t stages = stage_bytes != 0 && !is_deep(kernel, stage_bytes) ? extra_stages(kernel, stage_bytes) : 0;
  if (stages == 0) return;

  LaunchShape resources = kernel.shape();
  resources.dynamic_shared_bytes += stages * stage_bytes;
  resources.shared_carveout_percent.reset();
  const uint32_t bytes_ahead = stages * stage_bytes / (is_bulk ? 1 : issuers);
  experiments.push_back(
      {.advice = {"pipeline_wait", "too few pipeline stages",
                  fmt::format(
                      "Warps spend {:.0f}% of their time waiting for asynchronous copies, most of it here. Issue "
                      "the copies further ahead; the time is with {} of {:.3g} KiB in shared memory.",
                      100 * share_of_waits(kernel, waits), counted(stages, "more stage", "more stages"),
                      stage_bytes / 1024.0),
                  heaviest(by_line(waits, caused_stalls)[0], caused_stalls).place},
       .potential = potential_of_waits(kernel, waits),
       .changes = {resources, kernel.mask_of(sites), bytes_ahead}});
}

// A barrier that runs once is seldom one that can go.
void add_barrier_wait(const KernelProfile& kernel, Experiments& experiments) {
  std::vector<Sites> lines = by_line(kernel.sites_where([](const Site& site) {
    return site.instruction->op_class == OpClass::block_barrier && site.tally->caused_stalls != 0;
  }),
                                     caused_stalls);
  for (Sites& sites : lines) {
    if (sites[0]->place.line == 0) sites = {&heaviest(sites, caused_stalls)};
  }
  const auto repeated = std::ranges::find_if(lines, [&](const Sites& sites) {
    return total(sites, count_of(&InstructionTally::executions)) >= 2 * kernel.warps();
  });
  if (repeated == lines.end() || kernel.blocks_meet()) return;
  const Sites& sites = *repeated;
  experiments.push_back(
      {{"barrier_wait", "barrier wait",
        fmt::format("Warps spend {:.0f}% of their time at this barrier. If they share no data across it, use "
                    "__syncwarp(); otherwise double-buffer, or do more work between barriers. The time is without it.",
                    100 * share_of_waits(kernel, sites)),
        heaviest(sites, caused_stalls).place},
       potential_of_waits(kernel, sites),
       editing(kernel, sites, [](uint64_t) { return [](const Step& step, WarpRecorder& out) { step.begin(out); }; })});
}

}  // namespace

void add_wait_experiments(const KernelProfile& kernel, Experiments& experiments) {
  add_exposed_latency(kernel, experiments);
  add_pipeline_wait(kernel, experiments);
  add_barrier_wait(kernel, experiments);
}

}  // namespace warpglass::advice
