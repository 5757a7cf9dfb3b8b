#include "run/advice/kernel_profile.h"

#include <bitset>
#include <numeric>

#include "launch/source_places.h"
#include "model/sm/decode/register_use.h"

namespace warpglass::advice {

double Site::cycles() const {
  return static_cast<double>(
      std::accumulate(tally->stall_cycles.begin(), tally->stall_cycles.end(), tally->executions));
}

double total(const Sites& sites, const Weight& weight) {
  double sum = 0;
  for (const Site* site : sites) sum += weight(*site);
  return sum;
}

const Site& heaviest(const Sites& sites, const Weight& weight) {
  return **std::ranges::max_element(sites, {}, [&](const Site* site) { return weight(*site); });
}

std::vector<Sites> by_line(const Sites& sites, const Weight& weight) {
  std::vector<Sites> lines;
  for (const Site* site : sites) {
    const auto line = std::ranges::find_if(lines, [&](const Sites& each) { return each[0]->shares_line_with(*site); });
    (line != lines.end() ? *line : lines.emplace_back()).push_back(site);
  }
  std::ranges::stable_sort(lines, std::greater(), [&](const Sites& line) { return total(line, weight); });
  return lines;
}

KernelProfile::KernelProfile(const TraceFile& trace, const KernelTiming& timing, const GpuConfig& gpu)
    : trace(trace), timing(timing), gpu(share_of(gpu, trace.info().header)), units_(unit_utilisation(timing, gpu)) {
  const TraceInfo& info = trace.info();
  std::map<uint32_t, uint32_t> index_at;
  for (uint32_t index = 0; index < info.program.instructions.size(); ++index)
    index_at.emplace(info.program.instructions[index].offset, index);
  for (const InstructionProfile& ran : timing.observation->code) {
    const uint32_t index = index_at.at(ran.offset);
    const SourceLine* const source = source_line_at(info.header, ran.offset);
    sites_.push_back({index, &info.program.instructions[index], &ran.tally, source ? *source : SourceLine()});
    sites_.back().place.offset = ran.offset;
  }
  for (const Site& site : sites_) {
    const Instruction& branch = *site.instruction;
    if (branch.mnemonic != "BRA" || branch.operands.empty() || !branch.operands.back().is(OperandKind::integer))
      continue;
    const auto head = std::ranges::find(sites_, branch.operands.back().value,
                                        [](const Site& each) -> int64_t { return each.place.offset; });
    // Code that lies out of line also ends in a branch backward, but one that makes nothing run more often.
    if (head != sites_.end() && &*head < &site &&
        head->tally->executions > (head == sites_.begin() ? warps() : std::prev(head)->tally->executions))
      loops_.push_back({&*head, &site});
  }
  std::ranges::stable_sort(loops_, {}, [](const Loop& loop) { return loop.tail - loop.head; });
}

double KernelProfile::utilisation(bool of_shared_units) const {
  constexpr std::string_view kShared[] = {"gpc_read_port", "gpc_write_port", "l2", "l2_atomic", "far_link", "dram"};
  return std::ranges::find(units_, of_shared_units,
                           [&](const Share& unit) { return std::ranges::count(kShared, unit.name) != 0; })
      ->fraction;
}

Sites KernelProfile::sites_where(const std::function<bool(const Site&)>& test) const {
  Sites found;
  for (const Site& site : sites_) {
    if (test(site)) found.push_back(&site);
  }
  return found;
}

bool KernelProfile::has(OpClass op_class) const {
  return std::ranges::any_of(sites_, [&](const Site& site) { return site.instruction->op_class == op_class; });
}

std::vector<bool> KernelProfile::mask_of(const Sites& sites) const {
  std::vector<bool> mask(trace.info().program.instructions.size());
  for (const Site* site : sites) mask[site->index] = true;
  return mask;
}

std::optional<Loop> KernelProfile::innermost_loop_of(const Site& site) const {
  const auto loop = std::ranges::find_if(loops_, [&](const Loop& each) { return each.holds(site); });
  return loop != loops_.end() ? std::optional(*loop) : std::nullopt;
}

// Follows the loaded value through the registers, once round the loop.
bool KernelProfile::chases_pointers(const Site& load, const Loop& loop) const {
  std::bitset<kZeroRegister + 1> from_load;
  const auto reads_it = [&](const Instruction& instruction) {
    const auto is_from_load = [&](const Operand& operand) {
      return from_load[operand.is(OperandKind::reg) ? operand.index : operand.base];
    };
    return !instruction.operands.empty() &&
           std::any_of(instruction.operands.begin() + 1, instruction.operands.end(), is_from_load);
  };
  const Site* site = &load;
  do {
    TimedInstruction registers;
    find_register_ranges(*site->instruction, registers);
    const bool is_from_load = site == &load || reads_it(*site->instruction);
    for (int index = 0; index < registers.result.count; ++index)
      from_load[registers.result.first + index] = is_from_load;
    site = site == loop.tail ? loop.head : site + 1;
  } while (site != &load);
  return reads_it(*load.instruction);
}

}  // namespace warpglass::advice
