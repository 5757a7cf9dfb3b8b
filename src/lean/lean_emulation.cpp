#include "lean/lean_emulation.h"

#include <algorithm>

#include "emu/machine/launch.h"
#include "emu/memory/operand_sample.h"
#include "emu/observed_run.h"

namespace warpglass {
namespace {

constexpr uint32_t kWidestConstantBytes = 8;

// A product's shape is a modifier such as 64x256x16; a warp computes 16 of its rows.
uint64_t cost_of(const Instruction& instruction) {
  constexpr uint64_t kMmaCost = 256;
  constexpr uint64_t kWgmmaColumnCost = 32;
  if (instruction.op_class == OpClass::mma) return kMmaCost;
  if (instruction.op_class != OpClass::wgmma) return 1;
  const size_t shape = instruction.opcode.find(".64x");
  return kWgmmaColumnCost *
         std::strtoul(instruction.opcode.c_str() + (shape == std::string::npos ? 0 : shape + 4), nullptr, 10);
}

uint32_t constant_bytes_of(const Instruction& instruction) {
  if (instruction.mnemonic.ends_with("LDC")) return instruction.access_bytes();
  const bool may_be_wide = instruction.op_class == OpClass::fp64 || instruction.has("WIDE") ||
                           instruction.opcode.find("64") != std::string::npos;
  return may_be_wide ? kWidestConstantBytes : 4;
}

std::vector<bool> steering_bytes(size_t count, const Program& program, const TraceSurvey& survey,
                                 const std::vector<bool>& runs, std::span<const uint8_t> indexed_loads) {
  std::vector<bool> steers(count);
  const auto mark = [&](int64_t bank_offset, uint64_t bytes) {
    for (uint64_t byte = 0; byte < bytes; ++byte) {
      if (const uint64_t offset = bank_offset - emu::kParametersOffset + byte; offset < count) steers[offset] = true;
    }
  };
  for (size_t offset = 0; offset < indexed_loads.size(); ++offset)
    mark(static_cast<int64_t>(offset), std::bit_floor(indexed_loads[offset]));
  for (const AddressRange& range : survey.addressed_parameters) mark(static_cast<int64_t>(range.address), range.bytes);
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    if (survey.executions[index] == 0 || !runs[index]) continue;
    const Instruction& instruction = program.instructions[index];
    for (const Operand& operand : instruction.operands) {
      if (!operand.is(OperandKind::constant) || operand.index != 0) continue;
      const bool is_indexed = operand.base != kZeroRegister || operand.uniform_base != kZeroUniformRegister;
      if (!is_indexed) mark(operand.value, constant_bytes_of(instruction));
    }
  }
  return steers;
}

// Saved memory is cut to the word, but a store may be wider than the loads that steered, and must lie in one region.
std::vector<Region> widened_to_whole_accesses(std::vector<Region> regions) {
  constexpr uint64_t kWidestAccess = 16;
  std::vector<AddressRange> ranges;
  for (const Region& region : regions) {
    const Address start = region.address / kWidestAccess * kWidestAccess;
    ranges.push_back({start, round_up(region.end(), kWidestAccess) - start});
  }
  std::ranges::sort(regions, {}, &Region::address);
  std::vector<Region> wide;
  auto next = regions.begin();
  for (const AddressRange& range : joined(std::move(ranges))) {
    Region& whole = wide.emplace_back(Region{range, false, Buffer(range.bytes)});
    for (; next != regions.end() && next->address < range.end(); ++next) {
      const Buffer part = std::move(next->content);
      part.view().copy(whole.content.data() + (next->address - range.address), part.size());
    }
  }
  return wide;
}

}  // namespace

emu::LazyMemory lazy_memory_of(const std::vector<Region>& regions) {
  const auto region_at = [&regions](Address address) -> const Region* {
    const auto region = std::ranges::upper_bound(regions, address, {}, &Region::end);
    return region != regions.end() && region->address <= address ? &*region : nullptr;
  };
  return {[=](Address address) {
            return region_at(address) != nullptr ? std::optional<AddressRange>(*region_at(address)) : std::nullopt;
          },
          [=](Address address, std::span<char> into) {
            const Region& region = *region_at(address);
            region.content.view().copy(into.data(), into.size(), address - region.address);
          }};
}

LeanEmulation emulate_lean(Snapshot launch, const emu::LazyMemory& memory, const GpuConfig& gpu,
                           EmulationOptions options) {
  const TemporaryFolder scratch;
  options.trace_path = scratch.path() / "trace";
  options.needs_output = false;
  std::vector<AddressRange> loaded;
  std::vector<Address> operand_lines;
  std::vector<bool> runs, is_computed;
  std::vector<uint8_t> indexed_loads(emu::kParametersOffset + launch.parameters.size());
  const auto note_needs = [&](const emu::GlobalMemory& emulated, const emu::Plan& plan) {
    loaded = emulated.loaded();
    operand_lines = emulated.operand_sample().lines();
    for (const emu::Op& op : plan.ops) {
      runs.push_back(op.run != nullptr);
      is_computed.push_back(op.performs);
    }
  };
  emu::emulate_probed(launch, gpu, options,
                      {.lazy_memory = &memory, .indexed_loads = indexed_loads, .at_end = note_needs});

  const TraceFile trace(*options.trace_path);
  const Program& program = trace.info().program;
  const size_t count = launch.parameters.size();
  const SteeringArguments all_arguments(launch.parameters, std::vector<bool>(count, true), memory);
  TraceSurvey survey = survey_trace(trace, options.threads, all_arguments.cuts());
  LeanEmulation result = {{launch.parameters, steering_bytes(count, program, survey, runs, indexed_loads), memory}};
  result.arguments.find_bounds(survey.touched);
  result.steering_memory = cut_at(loaded, result.arguments.cuts());
  result.blocks_are_independent = survey.blocks_are_independent;
  result.operand_lines = std::move(operand_lines);
  result.exact_cost = survey.work.requests;
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    const uint64_t cost = cost_of(program.instructions[index]);
    result.exact_cost += survey.executions[index] * cost;
    result.lean_cost += survey.executions[index] * (is_computed[index] ? cost : 1);
  }
  result.work = std::move(survey.work);
  return result;
}

void trace_lean_launch(Snapshot launch, const GpuConfig& gpu, EmulationOptions options) {
  options.needs_output = false;
  launch.regions = widened_to_whole_accesses(std::move(launch.regions));
  const emu::LazyMemory anywhere = {[](Address) { return AddressRange{0, UINT64_MAX}; }};
  emu::emulate_probed(launch, gpu, options, {.lazy_memory = &anywhere});
}

}  // namespace warpglass
