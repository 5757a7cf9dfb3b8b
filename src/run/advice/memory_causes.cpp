// Bank conflicts, uncoalesced accesses, spills and contended atomics. Each is removed by changing addresses in the
// trace.
#include <unordered_set>

#include "base/text.h"
#include "model/sm/decode/instruction_costs.h"
#include "model/sm/issue/warp.h"
#include "model/sm/load_store/coalescing.h"
#include "model/sm/load_store/shared_banks.h"
#include "run/advice/experiment.h"

namespace warpglass::advice {
namespace {

using Tally = InstructionTally;

// Records what stands for an access and returns true, or else leaves it as it is.
using AccessEditor = std::function<bool(const Instruction&, const Access&, WarpRecorder&)>;

StepEditor editing_accesses(AccessEditor edit) {
  return [edit = std::move(edit)](const Step& step, WarpRecorder& out) {
    step.begin(out);
    Payload rest = step.payload;
    while (const std::optional<Access> access = rest.take_access()) {
      if (!edit(step.instruction, *access, out)) copy_access(*access, out);
    }
    copy_events(rest, out);
  };
}

bool is_atomic(const Site& site) { return site.instruction->op_class == OpClass::atomic; }

BlockEditors without_conflicts(const KernelProfile& kernel, const Sites& sites) {
  std::map<const Instruction*, TimedInstruction> costs;
  for (const Site* site : sites) costs[site->instruction] = cost_of(*site->instruction, kernel.gpu);
  return [costs, banks = *kernel.gpu.l1.shared_banks](uint64_t) {
    return editing_accesses([&costs, banks](const Instruction& instruction, const Access& access, WarpRecorder& out) {
      if (access.space() != Space::shared) return false;
      const TimedInstruction& timed = costs.at(&instruction);
      const SharedBanks::Cost cost = SharedBanks(banks).cost(access, timed);
      if (cost.conflicts == 0) return false;
      // A wide load whose lanes share data keeps its fewer wavefronts.
      const bool shares =
          (cost.wavefronts - cost.conflicts) * kLineBytes < lane_count(access.lanes()) * timed.access_bytes;
      out.add_strided_access(Space::shared, access.lanes(), 0, shares ? 0 : timed.access_bytes);
      return true;
    });
  };
}

// An atomic that the hardware lacks is a short loop round a compare-and-swap. With no contention it takes one turn.
decltype(Experiment::edit) editing_without_retries(const KernelProfile& kernel, const Sites& sites,
                                                   BlockEditors editors) {
  constexpr ptrdiff_t kLongestRetryLoop = 16;
  Sites heads, bodies;
  for (const Site* site : sites) {
    const std::optional<Loop> loop = kernel.innermost_loop_of(*site);
    if (site->instruction->opcode.find(".CAS") == std::string::npos || !loop ||
        loop->tail - loop->head > kLongestRetryLoop)
      continue;
    heads.push_back(loop->head);
    for (const Site* each = loop->head; each <= loop->tail; ++each) bodies.push_back(each);
    // Lanes that have succeeded wait there, between the turns of the others.
    if (const Site* const end = kernel.after(*loop->tail); end != nullptr && end->instruction->mnemonic == "BSYNC")
      bodies.push_back(end);
  }
  return [chosen = kernel.mask_of(sites), is_head = kernel.mask_of(heads), is_body = kernel.mask_of(bodies),
          editors = std::move(editors)](const TraceEditor& editor) {
    return editor.edit_steps([&](uint64_t block) -> StepEditor {
      return [&, edit = editors(block), turns = 0](const Step& step, WarpRecorder& out) mutable {
        turns = !is_body[step.index] ? 0 : is_head[step.index] ? turns + 1 : turns;
        if (turns <= 1) return chosen[step.index] ? edit(step, out) : step.copy(out);
      };
    });
  };
}

void add_conflicts(const KernelProfile& kernel, bool of_atomics, Experiments& experiments) {
  const Weight conflicts = count_of(&Tally::conflicts);
  const Sites all =
      kernel.sites_where([&](const Site& site) { return site.tally->conflicts != 0 && is_atomic(site) == of_atomics; });
  for (const Sites& sites : groups_to_try(all, conflicts)) {
    const Site& worst = heaviest(sites, conflicts);
    const double wavefronts = count_of(&Tally::wavefronts)(worst), ways = wavefronts / (wavefronts - conflicts(worst));
    Advice advice = {"bank_conflicts", "bank conflicts",
                     fmt::format("This shared-memory access takes {:.3g} times the wavefronts that it needs. Pad the "
                                 "array's rows or swizzle its index, so that a warp's lanes use different banks.",
                                 ways)};
    if (of_atomics) {
      advice = {"contended_atomics", "contended atomics",
                fmt::format("Lanes of this shared-memory atomic meet on a word or bank, so it takes {:.3g} passes in "
                            "place of one. Reduce within the warp first, or give lanes copies of their own.",
                            ways)};
    }
    advice.remedy += other_lines(sites, worst);
    advice.place = worst.place;
    experiments.push_back({advice, total(sites, conflicts) / kernel.count(Counter::sm_active),
                           editing_without_retries(kernel, sites, without_conflicts(kernel, sites))});
  }
}

// Packs the lanes into as few of the lines that they touch as they need. The first lane's place in its line chooses
// among those, so accesses that together use whole lines still do, and an access that repeats finds the same data.
bool pack_lanes(const Instruction& instruction, const Access& access, WarpRecorder& out) {
  if (access.space() != Space::global || access.lanes() == 0) return false;
  const uint32_t bytes = instruction.access_bytes(), all_bytes = lane_count(access.lanes()) * bytes;
  thread_local CoalescedAccess coalesced;
  coalesced.of_global(access, bytes);
  const std::span<const LineAccess> lines = coalesced.lines();
  uint32_t sectors = 0;
  for (const LineAccess& line : lines) sectors += sector_count(line.sectors);
  if (sectors <= divide_up<uint32_t>(all_bytes, kSectorBytes)) return false;

  const Address first = access.address(std::countr_zero(access.lanes()));
  LaneMask neighbours = 0;  // by their distance from the first
  for_each_bit(access.lanes(), [&](int lane) {
    if (const Address distance = (access.address(lane) - first) / bytes; distance < kWarpLanes)
      neighbours |= 1U << distance;
  });
  const uint32_t turn = first % kLineBytes / bytes / std::countr_one(neighbours);
  const uint32_t lines_needed = divide_up<uint32_t>(all_bytes, kLineBytes);
  const uint32_t part_bytes = std::clamp<uint32_t>(std::bit_ceil(all_bytes), kSectorBytes, kLineBytes);
  uint32_t byte = turn / lines.size() * part_bytes % kLineBytes;
  LaneAddresses packed = {};
  for_each_bit(access.lanes(), [&](int lane) {
    packed[lane] =
        first_byte_of(lines[(turn * lines_needed + byte / kLineBytes) % lines.size()].line) + byte % kLineBytes;
    byte += bytes;
  });
  out.add_access(Space::global, access.lanes(), packed);
  return true;
}

void add_uncoalesced(const KernelProfile& kernel, Experiments& experiments) {
  constexpr double kNotableExcess = 0.15;
  const Weight excess = count_of(&Tally::excess_sectors), sectors = count_of(&Tally::sectors);
  const Sites all = kernel.sites_where([&](const Site& site) {
    return site.tally->local_requests == 0 && !is_atomic(site) && !site.instruction->has("STRONG") &&
           excess(site) > kNotableExcess * sectors(site);
  });
  const double all_sectors = kernel.count(Counter::l1_load_sectors) + kernel.count(Counter::l1_store_sectors);
  for (const Sites& sites : groups_to_try(all, excess)) {
    const Site& worst = heaviest(sites, excess);
    const double requests = count_of(&Tally::requests)(worst), wasted = total(sites, excess);
    const double of_waits = wasted / total(sites, sectors) * total(sites, count_of(&Tally::caused_stalls)) /
                            kernel.count(Counter::warps_active);
    experiments.push_back(
        {.advice = {"uncoalesced_access", "uncoalesced access",
                    fmt::format(
                        "This {} touches {:.3g} sectors a request, where {:.3g} would hold its data. Let "
                        "neighbouring lanes use neighbouring addresses: swap the indices, change the layout, or go "
                        "through shared memory.{}",
                        worst.instruction->op_class == OpClass::store ? "store" : "load", sectors(worst) / requests,
                        (sectors(worst) - excess(worst)) / requests, other_lines(sites, worst)),
                    worst.place},
         .potential = std::max(
             {of_waits, wasted / kernel.count(Counter::sm_active), wasted / all_sectors * kernel.shared_utilisation()}),
         .edit = editing(kernel, sites, [](uint64_t) { return editing_accesses(pack_lanes); }),
         .needs_whole_lines = true});
  }
}

// A store that waits for its value stays as that wait.
void drop_local_access(const Step& step, WarpRecorder& out) {
  const std::optional<Access> access = Payload(step.payload).take_access();
  if (access && access->space() != Space::local) return step.copy(out);
  if (step.instruction.op_class == OpClass::store && step.instruction.control.wait_mask != 0) step.begin(out);
}

// Registers are allotted for the whole kernel, so all lines change together.
void add_spills(const KernelProfile& kernel, Experiments& experiments) {
  const Sites sites = kernel.sites_where([](const Site& site) { return site.tally->local_requests != 0; });
  if (sites.empty()) return;
  const Weight sectors = count_of(&Tally::sectors);
  const Weight cost = [](const Site& site) { return site.cycles() + static_cast<double>(site.tally->caused_stalls); };
  const double requests = total(sites, count_of(&Tally::local_requests));
  experiments.push_back(
      {{"spills", "spills to local memory",
        fmt::format("{:.0f}% of the instructions use local memory ({} bytes a thread, beside {} registers), and those "
                    "here cost most. Allow more registers, keep fewer values live, or index arrays only by constants; "
                    "the time is without any of them, at the same occupancy.",
                    100 * requests / kernel.count(Counter::instructions), kernel.shape().local_bytes,
                    kernel.shape().registers),
        heaviest(by_line(sites, cost)[0], cost).place},
       total(sites, sectors) / kernel.count(Counter::sm_active) +
           total(sites, count_of(&Tally::caused_stalls)) / kernel.count(Counter::warps_active),
       editing(kernel, sites, [](uint64_t) { return drop_local_access; })});
  experiments.back().changes.reallocates_registers = true;
}

// The block works on a copy in shared memory, and adds each sector of that to global memory once.
StepEditor combine_in_block(uint64_t /*block*/) {
  constexpr size_t kMostSectors = (48 << 10) / kSectorBytes;
  return editing_accesses([kept = std::unordered_set<Address>()](const Instruction& instruction, const Access& access,
                                                                 WarpRecorder& out) mutable {
    if (access.space() != Space::global) return false;
    LaneMask first_to_come = 0;
    LaneAddresses addresses = {};
    for_each_bit(access.lanes(), [&](int lane) {
      const Address sector = (addresses[lane] = access.address(lane)) / kSectorBytes;
      if (kept.size() < kMostSectors ? kept.insert(sector).second : !kept.contains(sector)) first_to_come |= 1U << lane;
    });
    out.add_strided_access(Space::shared, access.lanes(), 0, static_cast<int16_t>(instruction.access_bytes()));
    out.add_access(Space::global, first_to_come, addresses);
    return true;
  });
}

void add_global_atomics(const KernelProfile& kernel, Experiments& experiments) {
  if (kernel.blocks_meet()) return;
  const Weight lanes = [](const Site& site) {
    return 1.0 * site.tally->threads * site.tally->requests / site.tally->executions;
  };
  const Sites all = kernel.sites_where([](const Site& site) { return is_atomic(site) && site.tally->requests != 0; });
  for (const Sites& sites : groups_to_try(all, lanes)) {
    const Site& worst = heaviest(sites, lanes);
    // At worst they all queue at one slice of L2.
    const double at_one_slice = kernel.count(Counter::busy_l2_atomic) / static_cast<double>(kernel.timing.cycles);
    experiments.push_back(
        {{"contended_atomics", "contended atomics",
          fmt::format(
              "{} warp-wide atomics here queue in L2 for the same sectors. Combine them in each block first, by "
              "a reduction or in shared memory, and add the result once.{}",
              with_commas(std::llround(total(sites, count_of(&Tally::requests)))), other_lines(sites, worst)),
          worst.place},
         std::min(1.0, at_one_slice) * total(sites, lanes) / total(all, lanes),
         editing_without_retries(kernel, sites, combine_in_block)});
  }
}

}  // namespace

void add_memory_experiments(const KernelProfile& kernel, Experiments& experiments) {
  add_conflicts(kernel, false, experiments);
  add_uncoalesced(kernel, experiments);
  add_spills(kernel, experiments);
  add_global_atomics(kernel, experiments);
  add_conflicts(kernel, true, experiments);
}

}  // namespace warpglass::advice
