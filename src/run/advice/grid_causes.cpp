// Too few warps on the GPU: low occupancy, a small grid, a poor last wave. None belongs to a line.
#include "base/wording.h"
#include "run/advice/experiment.h"

namespace warpglass::advice {
namespace {

// Whether warps wait for each other only at barriers that count whoever is there.
bool may_regroup(const KernelProfile& kernel) {
  const auto counts_threads = [](const Site& site) {
    return site.instruction->op_class == OpClass::block_barrier && site.instruction->operands.size() > 1 &&
           !site.instruction->has("RED");
  };
  return !kernel.blocks_meet() && kernel.shape().blocks_per_cluster() == 1 && !kernel.has(OpClass::mbarrier) &&
         !kernel.has(OpClass::register_budget) && kernel.sites_where(counts_threads).empty();
}

void add_larger_blocks(const KernelProfile& kernel, Experiments& experiments) {
  constexpr uint32_t kUsualWarps = 8;
  const uint32_t warps = kernel.shape().warps_per_block(), merged = kUsualWarps / warps * warps;
  if (!may_regroup(kernel)) return;
  experiments.push_back(
      {{"low_occupancy", "blocks too small",
        fmt::format("Blocks of {} threads fill an SM's {} block slots before its warp slots, and each takes time to "
                    "start. Use larger ones; the time is with {} threads.",
                    kernel.shape().block.count(), *kernel.gpu.sm.blocks, merged * kWarpLanes)},
       kernel.spare_share(),
       [merged](const TraceEditor& editor) { return editor.regroup(merged); }});
}

// Lifts the tightest limit, as far as the next one allows.
void add_low_occupancy(const KernelProfile& kernel, Experiments& experiments) {
  const Occupancy& now = kernel.timing.occupancy;
  const LaunchShape& shape = kernel.shape();
  if (shape.clusters() <= now.resident_clusters || kernel.blocks_meet()) return;
  if (shape.warps_per_block() * kernel.gpu.sm.blocks <= static_cast<uint32_t>(*kernel.gpu.sm.warps) &&
      now.blocks_per_sm == static_cast<uint32_t>(*kernel.gpu.sm.blocks))
    return add_larger_blocks(kernel, experiments);
  LaunchShape lifted = shape;
  std::string limit, cure;
  if (now.limit == "registers") {
    lifted.registers = 1;
    limit = fmt::format("{} registers a thread", shape.registers);
    cure = "Use fewer (__launch_bounds__, smaller tiles, or rare paths in a kernel of their own)";
  } else if (now.limit == "shared memory") {
    lifted.static_shared_bytes = lifted.dynamic_shared_bytes = 0;
    lifted.shared_carveout_percent.reset();
    limit = fmt::format("{:.3g} KiB of shared memory a block", shape.shared_bytes() / 1024.0);
    cure = "Use less, or share it among more warps";
  }
  const uint32_t blocks = compute_occupancy(kernel.gpu, lifted).blocks_per_sm;
  if (blocks <= now.blocks_per_sm) return;
  experiments.push_back(
      {.advice = {"low_occupancy", fmt::format("low occupancy, from {}", now.limit),
                  fmt::format("With {}, an SM holds {} of its {} warps. {}; the time is with {}, and the same code.",
                              limit, now.blocks_per_sm * shape.warps_per_block(), *kernel.gpu.sm.warps, cure,
                              counted(blocks * shape.warps_per_block(), "warp", "warps"))},
       .potential = std::min(kernel.spare_share(), 1 - 1.0 * now.blocks_per_sm / blocks),
       .changes = {.resources = lifted}});
}

struct SharedLoop {
  Loop loop;
  uint32_t pieces;
  double work;  // as a multiple of the launch's
};

// The loop that holds the most work, and among how many blocks its turns can be shared before the code that each
// of them repeats adds half to the work.
std::optional<SharedLoop> loop_to_share(const KernelProfile& kernel, uint32_t most_pieces) {
  const Weight executions = count_of(&InstructionTally::executions);
  std::optional<SharedLoop> best;
  for (const Loop& loop : kernel.loops()) {
    const Sites body = kernel.sites_where([&](const Site& site) { return loop.holds(site); });
    const double all = kernel.count(Counter::instructions), outside = std::max(1.0, all - total(body, executions));
    const double turns = executions(*loop.head) / static_cast<double>(kernel.shape().grid.count()) /
                         std::popcount(loop.head->tally->warps);
    const auto pieces = static_cast<uint32_t>(std::min({1.0 * most_pieces, turns, 1 + all / 2 / outside}));
    const bool is_serial = std::ranges::any_of(body, [&](const Site* site) {
      return site->instruction->op_class == OpClass::load && kernel.chases_pointers(*site, loop);
    });
    if (pieces >= (best ? best->pieces : 2) && !is_serial) best = {loop, pieces, 1 + (pieces - 1) * outside / all};
  }
  return best;
}

void add_small_grid(const KernelProfile& kernel, Experiments& experiments) {
  constexpr double kFullShare = 0.9;
  const uint64_t blocks = kernel.shape().grid.count();
  const uint32_t warps = kernel.shape().warps_per_block();
  const double sms = kernel.gpu.chip.sms, used = std::min(1.0, static_cast<double>(blocks) / sms);
  const auto room = static_cast<uint32_t>(kernel.timing.occupancy.resident_clusters / kernel.shape().clusters());
  const bool has_idle_sms = used < kFullShare;
  if (!has_idle_sms && room < 2) return;
  const std::string evidence =
      has_idle_sms ? fmt::format("The grid has {} for {} SMs.", counted(blocks, "block", "blocks"), sms)
                   : fmt::format("The grid's {} blocks are 1/{} of what the GPU holds at once.", blocks, room);
  Experiment experiment = {
      .advice = {"small_grid", "grid too small"},
      .potential = has_idle_sms ? 1 - std::max(used, kernel.shared_utilisation()) : kernel.spare_share() / 2,
      .yields_to_lines = !has_idle_sms && warps * static_cast<double>(blocks) >= kFullShare * kSubCores * sms};
  std::string& remedy = experiment.advice.remedy;
  uint32_t smaller = warps;
  while (smaller % (2 * kSubCores) == 0 && static_cast<double>(blocks * warps) < kFullShare * sms * smaller)
    smaller /= 2;

  const bool is_free = may_regroup(kernel);
  const std::optional<SharedLoop> shared = is_free ? loop_to_share(kernel, room) : std::nullopt;
  if (shared && shared->pieces >= warps / smaller) {
    experiment.work = shared->work;
    const SourceLine& place = shared->loop.tail->place;
    remedy = fmt::format(
        "{} Share the iterations of {} among more blocks, if they are independent or a reduction; the time is with {}.",
        evidence, place.line != 0 ? fmt::format("the loop at line {}", place.line) : "its main loop",
        with_commas(blocks * shared->pieces));
    experiment.edit = [head = shared->loop.head->place.offset, tail = place.offset, pieces = shared->pieces](
                          const TraceEditor& editor) { return editor.share_out_loop(head, tail, pieces); };
  } else if (is_free && smaller != warps) {
    remedy =
        fmt::format("{} Use more and smaller ones; the time is with {} threads each.", evidence, smaller * kWarpLanes);
    experiment.edit = [smaller](const TraceEditor& editor) { return editor.regroup(smaller); };
  } else if (has_idle_sms && !is_free && !kernel.blocks_meet() && !kernel.loops().empty()) {
    // A pipeline cannot be cut in the trace. Only the time for which the SMs' busiest unit works is shared out.
    remedy = evidence + " Use smaller tiles, or split the reduction. The time is an estimate from the counters.";
    experiment.advice.is_timed = false;
    experiment.advice.time_share = std::max(1 - std::min(1.0, kernel.sm_utilisation() / used) * (1 - used),
                                            kernel.shared_utilisation() / kFullShare);
  } else {
    return;
  }
  experiments.push_back(std::move(experiment));
}

// Times the full waves alone, and takes all of the work to go at their rate.
void add_last_wave(const KernelProfile& kernel, Experiments& experiments) {
  const Occupancy& occupancy = kernel.timing.occupancy;
  const uint64_t clusters = kernel.shape().clusters();
  const uint64_t wave = clusters > occupancy.resident_clusters ? occupancy.resident_clusters
                                                               : occupancy.resident_clusters / occupancy.blocks_per_sm;
  if (wave == 0 || clusters < wave || clusters % wave == 0 || kernel.blocks_meet()) return;
  const uint64_t rest = clusters % wave, size = kernel.shape().blocks_per_cluster();
  experiments.push_back(
      {.advice = {"last_wave", "poor last wave",
                  fmt::format(
                      "After {} of {} blocks, the last {} cannot fill the GPU. Choose the grid or the tiles so that "
                      "the waves are full, or let persistent blocks share the work evenly.",
                      counted(clusters / wave, "full wave", "full waves"), with_commas(wave * size),
                      with_commas(rest * size))},
       .potential = 1 - static_cast<double>(clusters) / static_cast<double>(round_up(clusters, wave)),
       .edit = [full = clusters - rest](const TraceEditor& editor) { return editor.first_clusters(full); },
       .times_a_part = true});
}

}  // namespace

void add_grid_experiments(const KernelProfile& kernel, Experiments& experiments) {
  add_low_occupancy(kernel, experiments);
  add_small_grid(kernel, experiments);
  add_last_wave(kernel, experiments);
}

}  // namespace warpglass::advice
