#include "model/sm/decode/faster_pipes.h"

#include <utility>

#include "gpu/gpu_file.h"
#include "model/sm/decode/instruction_costs.h"
#include "model/sm/decode/register_use.h"

namespace warpglass {
namespace {

// The longest that the compiler waits for arithmetic. They only keep a stall from shrinking, and never add to one.
constexpr int64_t kResultCycles = 8;
constexpr int64_t kPredicateCycles = 13;

using Place = std::pair<OperandKind, int>;

bool has_fixed_interval(Pipe pipe) {
  return is_of_kind<PipeKind::arithmetic, PipeKind::uniform, PipeKind::tensor>(pipe);
}

std::vector<Place> places_written(const TimedInstruction& timed) {
  TimedInstruction ranges;
  find_register_ranges(*timed.source, ranges);
  std::vector<Place> places(ranges.result.count);
  for (int index = 0; index < ranges.result.count; ++index)
    places[index] = {OperandKind::reg, ranges.result.first + index};
  const std::vector<Operand>& operands = timed.source->operands;
  // Predicates that are results come among the first three.
  for (size_t index = 0; index < std::min<size_t>(operands.size(), 3); ++index) {
    const Operand& operand = operands[index];
    if ((operand.is_predicate() && operand.index != kTruePredicate) ||
        (index == 0 && operand.is(OperandKind::uniform_reg) && operand.index != kZeroUniformRegister)) {
      places.emplace_back(operand.kind, operand.index);
    }
  }
  return places;
}

std::vector<Place> places_used(const Instruction& instruction) {
  std::vector<Place> places = {{instruction.guard.kind, instruction.guard.index}};
  for (const Operand& operand : instruction.operands) {
    places.insert(places.end(), {{operand.kind, operand.index},
                                 {OperandKind::reg, operand.base},
                                 {OperandKind::uniform_reg, operand.uniform_base}});
  }
  return places;
}

// Takes `gain` out of the stalls that hold the pipe's next instruction to exactly the compiled interval.
void shorten_spacing(std::span<TimedInstruction> code, std::span<const int64_t> compiled_times, size_t first,
                     int interval, int gain) {
  size_t next = first + 1;
  while (next < code.size() && compiled_times[next] - compiled_times[first] < interval) ++next;
  if (next == code.size() || code[next].pipe != code[first].pipe ||
      compiled_times[next] - compiled_times[first] != interval) {
    return;
  }
  for (size_t index = first; index < next; ++index) {
    const int cut = std::clamp(code[index].stall - (code[index].yields ? 2 : 1), 0, gain);
    code[index].stall -= cut;
    gain -= cut;
  }
}

// Gives back what a result needs. A branch waits for all, since the code after it is not known.
void keep_latencies(std::span<TimedInstruction> code, std::span<const int64_t> compiled_times) {
  struct Result {
    int64_t compiled_time, time, latency;
  };
  std::map<Place, Result> results;
  int64_t time = 0;
  for (size_t index = 0; index < code.size(); time += code[index++].stall) {
    int64_t earliest = time;
    const auto await = [&](const Result& result) {
      earliest =
          std::max(earliest, result.time + std::min(result.latency, compiled_times[index] - result.compiled_time));
    };
    if (code[index].pipe == Pipe::branch) {
      for (const auto& [place, result] : std::exchange(results, {})) await(result);
    }
    for (const Place& place : places_used(*code[index].source)) {
      if (const auto result = results.find(place); result != results.end()) await(result->second);
    }
    if (earliest > time) code[index - 1].stall += earliest - time;
    time = earliest;
    if (!has_fixed_interval(code[index].pipe)) continue;
    for (const Place& place : places_written(code[index])) {
      const int64_t least = place.first == OperandKind::reg ? kResultCycles : kPredicateCycles;
      results[place] = {compiled_times[index], time, std::max<int64_t>(least, code[index].latency)};
    }
  }
}

}  // namespace

void shorten_stalls_for_faster_pipes(std::span<TimedInstruction> code, const GpuConfig& gpu) {
  static const GpuConfig hopper = load_gpu("h100");
  if (gpu.chip.architecture != hopper.chip.architecture) return;
  std::vector<int64_t> compiled_times(code.size());
  for (size_t index = 1; index < code.size(); ++index)
    compiled_times[index] = compiled_times[index - 1] + code[index - 1].stall;
  bool has_faster_pipe = false;
  for (size_t index = 0; index < code.size(); ++index) {
    if (!has_fixed_interval(code[index].pipe)) continue;
    const int compiled_interval = cost_of(*code[index].source, hopper).interval;
    if (code[index].interval >= compiled_interval) continue;
    has_faster_pipe = true;
    shorten_spacing(code, compiled_times, index, compiled_interval, compiled_interval - code[index].interval);
  }
  if (has_faster_pipe) keep_latencies(code, compiled_times);
}

}  // namespace warpglass
