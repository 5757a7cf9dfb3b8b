#include "model/sm/decode/timed_program.h"

#include <utility>

#include "base/error.h"
#include "isa/flag_stores.h"
#include "model/sm/decode/faster_pipes.h"
#include "model/sm/decode/instruction_costs.h"
#include "model/sm/decode/register_use.h"
#include "trace/payload.h"

namespace warpglass {
namespace {

constexpr uint32_t kBankLines = (1 << 16) / kConstantLineBytes;

const Operand* constant_operand(const Instruction& instruction) {
  for (const Operand& operand : instruction.operands) {
    if (operand.is(OperandKind::constant)) return &operand;
  }
  return nullptr;
}

uint64_t hash_of(const Program& program) {
  uint64_t hash = 0;
  for (const Instruction& instruction : program.instructions)
    hash = (hash ^ instruction.encoding[0] ^ instruction.text.size()) * 0x100000001b3 + 1;
  return hash;
}

void apply_control_bits(const ControlBits& control, TimedInstruction& timed) {
  timed.yields = control.yield;
  timed.stall = std::max<uint8_t>({control.stall, timed.stall, static_cast<uint8_t>(control.yield ? 2 : 1)});
  timed.wait_mask |= control.wait_mask;
  if (control.write_scoreboard < kScoreboards) timed.write_scoreboard = control.write_scoreboard;
  if (control.read_scoreboard < kScoreboards) timed.read_scoreboard = control.read_scoreboard;
}

// Groups of copies are all that an imported trace needs scoreboards for.
void apply_register_rule(TimedInstruction& timed) {
  timed.by_registers = true;
  if (timed.action == Action::async_commit) timed.write_scoreboard = 0;
  if (timed.action == Action::bulk_commit) timed.read_scoreboard = 0;
  if (timed.action == Action::none) timed.action = Action::result_after_latency;
  find_register_ranges(*timed.source, timed);
}

}  // namespace

TimedProgram::TimedProgram(const Program& program, const GpuConfig& gpu, FetchLines& lines)
    : has_control_bits_(program.has_control_bits) {
  number_lines(program, gpu.fetch, lines);
  instructions_.reserve(program.instructions.size());
  OperandCache operand_cache(*gpu.sm.wide_product_cycles);
  const std::vector<bool> raises_flag = find_flag_stores(program);
  for (const Instruction& instruction : program.instructions) {
    TimedInstruction& timed = instructions_.emplace_back(cost_of(instruction, gpu));
    timed.source = &instruction;
    timed.is_strong |= raises_flag[instructions_.size() - 1];
    uses_wgmma_ |= timed.action == Action::wgmma;
    timed.offset = instruction.offset;
    timed.code_line = first_code_line_ + instruction.offset / kLineBytes;
    timed.step_words = step_words_of(instruction);
    if (has_control_bits_) {
      apply_control_bits(instruction.control, timed);
      if (gpu.sm.register_bank_conflicts) operand_cache.count_reads(instruction, timed);
      const bool has_scoreboard = timed.write_scoreboard != kNoScoreboard || timed.read_scoreboard != kNoScoreboard;
      if (timed.action == Action::none && has_scoreboard) timed.action = Action::result_after_latency;
    } else {
      apply_register_rule(timed);
      const auto track = [&](RegisterRange range) {
        if (range.count != 0) tracked_registers_ = std::max<uint32_t>(tracked_registers_, range.first + range.count);
      };
      track(timed.result);
      std::ranges::for_each(timed.sources, track);
    }
    const Operand* const constant = constant_operand(instruction);
    if (constant != nullptr && !gpu.fetch.perfect)
      timed.constant_line = constant_line(constant->index << 16 | (constant->value & 0xffff));
    if (timed.counted_scoreboard != kNoScoreboard && timed.amount != 0)
      counted_scoreboards_ |= 1 << timed.counted_scoreboard;
    timed.has_rare_conditions = timed.by_registers || timed.counted_scoreboard != kNoScoreboard ||
                                (timed.constant_line != kNoLine && timed.action != Action::constant_load);
    timed.has_conditions = timed.has_rare_conditions || timed.wait_mask != 0;
    timed.is_plain = timed.action == Action::none && (timed.step_words & kStepPayload) == 0 &&
                     is_of_kind<PipeKind::arithmetic, PipeKind::uniform>(timed.pipe);
  }
  if (!has_control_bits_) return;
  shorten_stalls_for_faster_pipes(instructions_, gpu);
  // The warp itself stands still while a wide product holds the banks.
  for (TimedInstruction& timed : instructions_) {
    if (has_wide_product(*timed.source)) timed.stall += *gpu.sm.wide_product_cycles;
  }
}

void TimedProgram::number_lines(const Program& program, const FetchConfig& config, FetchLines& lines) {
  constexpr uint32_t kMostCodeBytes = 1 << 28;
  uint32_t code_bytes = 0;
  banks_[0].lines = 1;
  for (const Instruction& instruction : program.instructions) {
    if (instruction.offset > kMostCodeBytes)
      throw InputError("the code reaches offset {:#x}; the most is 256 MiB", instruction.offset);
    code_bytes = std::max(code_bytes, instruction.offset + 1);
    if (const Operand* const constant = constant_operand(instruction)) {
      const bool indexed = constant->base != kZeroRegister || constant->uniform_base != kZeroUniformRegister;
      uint32_t& bank_lines = banks_[constant->index].lines;
      bank_lines =
          std::max<uint32_t>(bank_lines, indexed ? kBankLines : (constant->value & 0xffff) / kConstantLineBytes + 1);
    }
  }
  uint32_t constant_lines = 0;
  for (const Bank& bank : banks_) constant_lines += bank.lines;
  const uint64_t hash = hash_of(program);
  const auto [known, is_new] =
      lines.programs.try_emplace({hash, code_bytes, constant_lines}, lines.code.size(), lines.constants.size());
  first_code_line_ = known->second.first;
  uint32_t next_constant_line = known->second.second;
  for (Bank& bank : banks_) bank.first_line = std::exchange(next_constant_line, next_constant_line + bank.lines);
  const double preloaded_bytes = std::min<double>(code_bytes, config.preloaded_code * 1024.0);
  contended_cycles_ = static_cast<Cycle>(config.preload_latency + config.contention_span * preloaded_bytes / 1024);
  if (!is_new) return;

  // The same code lies at the same place, so a second launch finds it in L2.
  const LineAddress place = kFirstPrivateLine + (hash >> 44 << 22);
  for (uint32_t line = 0; line < divide_up(code_bytes, kLineBytes); ++line) {
    const bool preloaded = line * kLineBytes < config.preloaded_code * 1024U;
    const auto arrival =
        static_cast<Cycle>(config.preload_latency + (line - std::min<uint32_t>(line, config.preload_lead)) *
                                                        kLineBytes / config.preload_bandwidth);
    lines.code.push_back({place + line, preloaded ? arrival : kNever, (line + 1) * kLineBytes >= code_bytes});
  }
  const auto parameters_arrive = static_cast<Cycle>(
      config.preload_latency + config.parameter_delay * std::min<double>(preloaded_bytes / 1024, config.parameter_lag));
  for (uint32_t bank = 0; bank < banks_.size(); ++bank) {
    const LineAddress first = place + kMostCodeBytes / kLineBytes + bank * kBankLines;
    for (uint32_t line = 0; line < banks_[bank].lines; ++line) {
      lines.constants.push_back(
          {first + line * kConstantLineBytes / kLineBytes, bank == 0 ? parameters_arrive : kNever});
    }
  }
}

uint32_t TimedProgram::constant_line(Address address) const {
  const Bank& bank = banks_[address >> 16 & 31];
  const uint32_t line = (address & 0xffff) / kConstantLineBytes;
  return line < bank.lines ? bank.first_line + line : banks_[0].first_line;
}

}  // namespace warpglass
