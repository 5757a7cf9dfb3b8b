#include "model/sm/fetch/constant_loader.h"

namespace warpglass {

ConstantLoader::ConstantLoader(SmContext& context, WarpSet& warps, const FetchLines& lines)
    : context_(context),
      warps_(warps),
      cache_(context, FetchCacheId::indexed_constants, lines.constants,
             context.gpu.fetch.constant_cache * 1024 / kConstantLineBytes, 0) {}

void ConstantLoader::load(WarpId id, const TimedInstruction& instruction, Payload payload) {
  uint32_t passes = 0;
  const auto read_line = [&](uint32_t line) {
    ++passes;
    if (line != kNoLine && !cache_.has(line)) waiting_.push_back({warps_.open(id, instruction), line});
  };
  if (const std::optional<Access> access = payload.take_access(); access && instruction.constant_line != kNoLine) {
    const TimedProgram& program = warps_.block_of(id).launch().program;
    for (LaneMask rest = access->lanes(); rest != 0;) {
      const Address address = access->address(std::countr_zero(rest));
      read_line(program.constant_line(address));
      if (access->is_strided() && access->stride() == 0) break;
      for_each_bit(rest, [&](int lane) { rest &= access->address(lane) == address ? ~(1U << lane) : kAllLanes; });
    }
  } else {
    read_line(instruction.constant_line);
  }
  const Cycle last_pass =
      port_.take(context_.now, to_ticks(passes * instruction.interval)) + (passes - 1) * instruction.interval;
  warps_.sources_read(id, instruction, last_pass + instruction.latency / 2);
  warps_.result_at(id, instruction, last_pass + instruction.latency);
}

void ConstantLoader::fetched(uint32_t line) {
  cache_.fill(line);
  std::erase_if(waiting_, [&](const WaitingLoad& load) {
    if (load.line == line)
      warps_.resolve(load.result,
                     context_.now + context_.gpu.fetch.indexed_miss_latency + load.result.instruction->latency);
    return load.line == line;
  });
}

}  // namespace warpglass
