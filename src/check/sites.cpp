#include "check/sites.h"

#include <algorithm>

#include "isa/atomics.h"

namespace warpglass::check {
namespace {

// How far the compiler's scheduling moves instructions that belong together.
constexpr size_t kNearby = 32;

using Instructions = std::span<const Instruction>;

Instructions just_before(Instructions code, size_t index, size_t reach = kNearby) {
  return code.first(index).last(std::min(index, reach));
}

bool is_fence(const Instruction& instruction) { return instruction.op_class == OpClass::memory_barrier; }
bool is_swap(const Instruction& instruction) {
  return instruction.op_class == OpClass::atomic && (instruction.has("CAS") || instruction.has("CAST"));
}

bool have_one_address(const Instruction& a, const Instruction& b) {
  const auto address_of = [](const Instruction& access) {
    const auto operand = std::ranges::find(access.operands, OperandKind::address, &Operand::kind);
    return operand != access.operands.end() ? std::tuple(operand->base, operand->uniform_base, operand->value)
                                            : std::tuple<uint8_t, uint8_t, int64_t>();
  };
  return a.space == b.space && address_of(a) == address_of(b);
}

uint8_t scoreboard_of(const Instruction& instruction) {
  return std::min(instruction.control.write_scoreboard, instruction.control.read_scoreboard);
}

AsyncKind async_kind_of(OpClass op_class) {
  switch (op_class) {
    case OpClass::async_copy:
      return AsyncKind::copy;
    case OpClass::bulk_copy:
      return AsyncKind::bulk_copy;
    case OpClass::wgmma:
      return AsyncKind::wgmma;
    case OpClass::remote_store:
      return AsyncKind::remote_store;
    default:
      return AsyncKind::none;
  }
}

// Volatile and acquiring loads of shared memory look like plain ones, so a poll is known by its loop. Its first try may
// stand before that loop, as does the load that starts a loop of compare-and-swap.
void describe_load(const emu::Launch& launch, size_t index, Site& site) {
  const Instructions code = launch.kernel.program().instructions;
  for (size_t later = index; later < std::min(index + kNearby, code.size()); ++later) {
    const bool is_alike = have_one_address(code[index], code[later]);
    site.polls |= is_alike && launch.plan.ops[later].polls;
    if (is_swap(code[later]) && (is_alike || later < index + kNearby / 2)) site.scope = Scope::gpu;
  }
  if (site.polls && site.scope == Scope::weak) site.scope = Scope::gpu;
}

void describe_access(const emu::Launch& launch, size_t index, Site& site) {
  const Instructions code = launch.kernel.program().instructions;
  const Instruction& instruction = code[index];
  const emu::Facts& facts = launch.kernel.facts()[index];
  site.async = async_kind_of(instruction.op_class);
  site.is_atomic = is_atomic(instruction);
  site.is_mbarrier = instruction.op_class == OpClass::mbarrier || instruction.op_class == OpClass::async_copy_arrive;
  site.is_warp_wide = instruction.mnemonic == "LDSM" || instruction.mnemonic == "STSM";
  site.ends_group = std::ranges::count(instruction.operands, "gsb0", &Operand::text) != 0;
  if (site.is_atomic) site.scope = Scope::gpu;
  if (facts.memory.strong && site.async == AsyncKind::none)
    site.scope = facts.memory.gpu_scope ? Scope::gpu : Scope::block;
  if (instruction.op_class == OpClass::load && !site.is_warp_wide) describe_load(launch, index, site);
  site.acquires =
      site.scope != Scope::weak && facts.results.size != 0 && site.async == AsyncKind::none && !site.is_mbarrier;
  site.may_release = site.async == AsyncKind::none &&
                     (site.scope != Scope::weak || std::ranges::any_of(just_before(code, index), is_fence));
}

void describe_sync(Instructions code, size_t index, Site& site) {
  const Instruction& instruction = code[index];
  site.sync = sync_kind_of(instruction);
  if (site.sync == SyncKind::proxy_fence) {
    // fence.proxy.async with no state space is a GPU-wide MEMBAR and the fence for shared memory.
    site.fences_shared = !instruction.has("G");
    site.fences_global = !instruction.has("S") || std::ranges::count(just_before(code, index, kNearby / 4),
                                                                     SyncKind::gpu_fence, sync_kind_of) != 0;
  }
  site.scoreboard = scoreboard_of(instruction);
  if (site.sync != SyncKind::wait_for_groups && site.sync != SyncKind::wait_for_wgmma) return;
  site.scoreboard = kNoScoreboard;
  for (const Operand& operand : instruction.operands) {
    if (operand.is(OperandKind::scoreboard)) site.scoreboard = operand.index;
    if (operand.is(OperandKind::integer)) site.groups_left = operand.value;
    for (const char digit : operand.text.starts_with('{') ? operand.text : "") {
      if (digit >= '0' && digit < '0' + kScoreboards) site.drained_scoreboards |= 1 << (digit - '0');
    }
  }
}

}  // namespace

SyncKind sync_kind_of(const Instruction& instruction) {
  switch (instruction.op_class) {
    case OpClass::memory_barrier:
      return instruction.has("CTA") || instruction.has("SM") ? SyncKind::block_fence : SyncKind::gpu_fence;
    case OpClass::proxy_fence:
      return SyncKind::proxy_fence;
    case OpClass::async_commit:
      return SyncKind::commit_copies;
    case OpClass::bulk_commit:
      return SyncKind::commit_bulk_copies;
    case OpClass::dependency_wait:
      return SyncKind::wait_for_groups;
    case OpClass::warpgroup:
      return instruction.has("DEPBAR")   ? SyncKind::wait_for_wgmma
             : instruction.has("ARRIVE") ? SyncKind::wgmma_fence
                                         : SyncKind::none;
    default:
      break;
  }
  if (instruction.opcode == "CCTL.IVALL") return SyncKind::acquire_fence;
  // Where a warp is known to be converged, __syncwarp() leaves a NOP.
  if (instruction.mnemonic == "WARPSYNC" || instruction.mnemonic == "NOP") return SyncKind::warp_barrier;
  return instruction.mnemonic == "BSYNC" ? SyncKind::reconvergence : SyncKind::none;
}

std::vector<uint8_t> groups_awaited_by_masks(const Program& program) {
  uint8_t counting = 0;
  for (const Instruction& instruction : program.instructions) {
    const bool commits = instruction.op_class == OpClass::async_commit || instruction.op_class == OpClass::bulk_commit;
    if (commits) counting |= 1 << scoreboard_of(instruction);
  }
  std::vector<uint8_t> awaited;
  // A guarded instruction waits even where it does not run, so the next one stands in for it.
  uint8_t carried = 0;
  for (const Instruction& instruction : program.instructions) {
    awaited.push_back(carried | (instruction.control.wait_mask & counting));
    carried = instruction.is_guarded() ? awaited.back() : 0;
  }
  return awaited;
}

std::vector<Site> sites_of(const emu::Launch& launch) {
  const Program& program = launch.kernel.program();
  const std::vector<uint8_t> awaited = groups_awaited_by_masks(program);
  const bool is_hand_scheduled = std::ranges::any_of(awaited, [](uint8_t scoreboards) { return scoreboards != 0; });
  std::vector<Site> sites(awaited.size());
  for (size_t index = 0; index < sites.size(); ++index) {
    sites[index].drained_scoreboards = awaited[index];
    describe_access(launch, index, sites[index]);
    describe_sync(program.instructions, index, sites[index]);
    sites[index].may_outlive_block = is_hand_scheduled && sites[index].async == AsyncKind::bulk_copy;
  }
  // Releases are costly, and mean nothing where no flag is read.
  const bool reads_flags = std::ranges::any_of(sites, &Site::acquires);
  for (Site& site : sites) site.may_release &= reads_flags;
  return sites;
}

}  // namespace warpglass::check
