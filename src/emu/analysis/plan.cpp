#include "emu/analysis/plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "emu/analysis/polls.h"
#include "isa/flag_stores.h"

namespace warpglass::emu {
namespace {

// Each lesson costs a restart. After the first few, all stores of the missing kind are performed; in the end,
// everything.
constexpr int kNarrowLessons = 4;
constexpr int kBroadLessons = 10;
constexpr size_t kMostCheapWeight = 512;
constexpr uint8_t kStackPointer = 1;

bool is_barrier(OpClass op_class) {
  return op_class == OpClass::wgmma || (op_class >= OpClass::block_barrier && op_class <= OpClass::warpgroup);
}

// Floating-point arithmetic marks a kernel's real work, which tends to sit in its inner loops.
size_t weight_of(OpClass op_class) {
  if (op_class == OpClass::mma || op_class == OpClass::wgmma) return kMostCheapWeight + 1;
  return op_class == OpClass::fma || op_class == OpClass::half || op_class == OpClass::fp64 ? 4 : 1;
}

// An instruction that needs no work joins the one before.
void join_idle_ops(std::vector<Op>& ops) {
  for (size_t index = ops.size() - 1; index-- > 0;) {
    const Op& next = ops[index + 1];
    if (ops[index].special || next.special || next.run != nullptr || next.step_words != 0 || next.span == UINT16_MAX)
      continue;
    ops[index].span += next.span;
    ops[index].cost += next.cost;
  }
}

// The bytes of the stack frame that a spill or a fill names, if it is one.
std::optional<std::pair<int64_t, int64_t>> frame_bytes_of(const Instruction& instruction) {
  if (instruction.space != Space::local) return std::nullopt;
  for (const Operand& operand : instruction.operands) {
    if (operand.is(OperandKind::address) && operand.base == kStackPointer)
      return std::pair(operand.value, operand.value + instruction.access_bytes());
  }
  return std::nullopt;
}

}  // namespace

Planner::Planner(const Kernel& kernel, bool computes_everything, bool interrupts_anywhere)
    : kernel_(kernel), computes_everything_(computes_everything), common_{kernel.ops()}, forced_(kernel.ops().size()) {
  order_accesses();
  const std::vector<Instruction>& instructions = kernel.program().instructions;
  common_.only_peeks.resize(instructions.size());
  uint32_t stores = 0;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    const OpClass op_class = instructions[index].op_class;
    if (op_class == OpClass::mbarrier) common_.only_peeks[index] = only_peeks(kernel, index);
    common_.has_barriers |= is_barrier(op_class);
    if (kernel.facts()[index].memory.writes != 0) common_.ops[index].poison = 1 + stores++ % MissingValue::kLastPoison;
  }
  for (Op& op : common_.ops) op.special = op.controls || op.ordered || op.polls || interrupts_anywhere;
  if (computes_everything_) return;
  settle();
  anticipate_stores();
}

void Planner::order_accesses() {
  const std::vector<Instruction>& instructions = kernel_.program().instructions;
  const std::vector<Poll> polls = find_polls(kernel_);
  std::vector<std::string_view> polling_opcodes;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (polls[index] == Poll::none) continue;
    Op& op = common_.ops[index];
    op.polls = true;
    op.patient = polls[index] == Poll::of_block;
    op.effect = 0;
    op.ordered = op.awaits = (kernel_.facts()[index].memory.reads & MemoryUse::kGlobal) != 0;
    if (op.ordered) polling_opcodes.push_back(instructions[index].opcode);
  }
  common_.polls_global_memory = !polling_opcodes.empty();

  std::optional<Liveness> steering;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    const Facts& facts = kernel_.facts()[index];
    Op& op = common_.ops[index];
    if ((facts.memory.reads & MemoryUse::kGlobal) == 0 || facts.results.size == 0) continue;
    if (facts.memory.strong && !facts.memory.atomic) {
      // A wait loop's first try often stands before the loop.
      op.awaits |= std::count(polling_opcodes.begin(), polling_opcodes.end(), instructions[index].opcode) != 0;
      if (!steering) steering = find_needed(kernel_, forced_);
      op.ordered |= op.awaits || (facts.memory.gpu_scope && steering->needed[index]);
    }
    op.ordered |= facts.memory.atomic;
    common_.blocks_may_meet |= op.ordered;
  }
  const std::vector<bool> raises_flag = find_flag_stores(kernel_.program());
  for (uint32_t index = 0; index < instructions.size() && common_.blocks_may_meet; ++index) {
    const MemoryUse& use = kernel_.facts()[index].memory;
    common_.ops[index].ordered |= raises_flag[index] && common_.polls_global_memory;
    if ((use.writes & MemoryUse::kGlobal) == 0 || !(use.strong || use.atomic)) continue;
    common_.ops[index].ordered = true;
    // Flags and counters are there to be read.
    forced_[index] = !use.adds_floats;
  }
  // Whether a polling atomic changed memory decides whether its turn is erased.
  for (uint32_t index = 0; index < instructions.size(); ++index)
    forced_[index] = forced_[index] || polls[index] != Poll::none;
}

// A needed fill needs its spill. Poison would tell, but at the cost of a restart each.
void Planner::settle() {
  const std::vector<Instruction>& instructions = kernel_.program().instructions;
  for (bool grew = true; std::exchange(grew, false);) {
    liveness_ = find_needed(kernel_, forced_);
    std::vector<std::pair<int64_t, int64_t>> filled;
    for (uint32_t index = 0; index < instructions.size(); ++index) {
      const auto bytes = frame_bytes_of(instructions[index]);
      if (bytes && liveness_.needed[index] && instructions[index].op_class == OpClass::load) filled.push_back(*bytes);
    }
    for (uint32_t index = 0; index < instructions.size() && !filled.empty(); ++index) {
      const auto bytes = frame_bytes_of(instructions[index]);
      if (!bytes || forced_[index] || instructions[index].op_class != OpClass::store) continue;
      forced_[index] = std::any_of(filled.begin(), filled.end(), [&](const auto& fill) {
        return fill.first < bytes->second && bytes->first < fill.second;
      });
      grew |= forced_[index];
    }
  }
}

bool Planner::is_plain_shared_store(uint32_t index) const {
  const Instruction& instruction = kernel_.program().instructions[index];
  return instruction.mnemonic == "STS" || instruction.mnemonic == "ST";
}

// Forces the stores that `chosen` picks, unless that would bring in much more work.
bool Planner::force_if_cheap(const std::function<bool(uint32_t)>& chosen) {
  const std::vector<Instruction>& instructions = kernel_.program().instructions;
  const std::vector<bool> forced_before = forced_;
  const Liveness before = liveness_;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (kernel_.facts()[index].memory.writes != 0 && chosen(index)) forced_[index] = true;
  }
  if (forced_ == forced_before) return true;
  settle();
  size_t added = 0;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (liveness_.needed[index] && !before.needed[index]) added += weight_of(instructions[index].op_class);
  }
  if (added <= kMostCheapWeight) return true;
  forced_ = forced_before;
  liveness_ = before;
  return false;
}

// Guesses which stores the needed loads of shared memory read. Poison would tell, but at the cost of a restart each.
void Planner::anticipate_stores() {
  const std::vector<Instruction>& instructions = kernel_.program().instructions;
  bool loads = false;
  bool feeds_tensor_cores = false;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (!liveness_.needed[index] || kernel_.facts()[index].memory.reads != MemoryUse::kShared) continue;
    loads = true;
    feeds_tensor_cores |= instructions[index].op_class == OpClass::wgmma || instructions[index].mnemonic == "LDSM";
  }
  if (!loads) return;
  const auto is_copy = [&](uint32_t index) {
    return instructions[index].op_class == OpClass::async_copy || instructions[index].op_class == OpClass::bulk_copy;
  };
  const auto writes_shared = [&](uint32_t index) { return kernel_.facts()[index].memory.writes == MemoryUse::kShared; };
  const auto from_registers = [&](uint32_t index) {
    return writes_shared(index) && !is_copy(index) && instructions[index].mnemonic != "STSM";
  };
  // What few lanes store, or all to one address, is more often a message than data.
  const auto is_message = [&](uint32_t index) {
    const std::vector<Operand>& operands = instructions[index].operands;
    return from_registers(index) &&
           (instructions[index].is_guarded() || (!operands.empty() && operands[0].base == kZeroRegister));
  };
  if (feeds_tensor_cores) force_if_cheap([&](uint32_t index) { return writes_shared(index) && is_copy(index); });
  if (!force_if_cheap(from_registers)) force_if_cheap(is_message);
}

void Planner::learn(MissingValue missing) {
  const std::vector<Instruction>& instructions = kernel_.program().instructions;
  computes_everything_ = ++lessons_ > kBroadLessons;
  std::set<std::string_view> mnemonics;
  for (uint32_t index = 0; index < instructions.size(); ++index) {
    if (missing.poison == MissingValue::kPlainSharedStores ? !is_plain_shared_store(index)
                                                           : common_.ops[index].poison != missing.poison) {
      continue;
    }
    forced_[index] = true;
    mnemonics.insert(instructions[index].mnemonic);
  }
  const auto is_alike = [&](uint32_t index) { return mnemonics.contains(instructions[index].mnemonic); };
  for (uint32_t index = 0; index < instructions.size() && lessons_ > kNarrowLessons; ++index)
    forced_[index] = forced_[index] || is_alike(index);
  settle();
  force_if_cheap(is_alike);
  anticipate_stores();
}

Plan Planner::plan() const {
  Plan plan = common_;
  uint8_t read = 0;
  uint8_t poisoned = 0;
  for (uint32_t index = 0; index + 1 < plan.ops.size(); ++index) {
    const Facts& facts = kernel_.facts()[index];
    Op& op = plan.ops[index];
    op.performs = computes_everything_ || liveness_.needed[index];
    if (!op.performs && !facts.always_runs) op.run = nullptr;
    if (op.performs) op.poison = 0;
    read |= (op.performs ? facts.memory.reads : 0) | facts.memory.always_reads;
    poisoned |= op.performs ? 0 : facts.memory.writes;
    if (!op.performs && is_plain_shared_store(index)) plan.performs_plain_shared_stores = false;
    plan.adds_floats_unordered |= op.performs && !op.ordered && facts.memory.adds_floats;
  }
  plan.skips_stores = poisoned != 0;
  plan.reads_global = (read & MemoryUse::kGlobal) != 0;
  plan.reads_shared = (read & MemoryUse::kShared) != 0;
  plan.shadows_shared = (read & poisoned & MemoryUse::kShared) != 0;
  plan.slots_to_clear = liveness_.slots_at_entry;
  if (computes_everything_) {
    plan.slots_to_clear.resize(kernel_.slots());
    std::iota(plan.slots_to_clear.begin(), plan.slots_to_clear.end(), 0);
  }
  join_idle_ops(plan.ops);
  return plan;
}

}  // namespace warpglass::emu
