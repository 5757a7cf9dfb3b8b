#include "model/sm/instruction_costs.h"

#include "base/text.h"
#include "gpu/occupancy.h"

namespace warpglass {
namespace {

TimedInstruction in_pipe(Pipe pipe, int interval, int latency, Action action = Action::none) {
  return {.pipe = pipe,
          .action = action,
          .interval = static_cast<uint16_t>(interval),
          .latency = static_cast<uint16_t>(latency)};
}

TimedInstruction doing(Action action, int latency = 0) { return in_pipe(Pipe::none, 0, latency, action); }

int64_t last_integer(const Instruction& instruction) {
  for (auto operand = instruction.operands.rbegin(); operand != instruction.operands.rend(); ++operand) {
    if (operand->is(OperandKind::integer)) return std::clamp<int64_t>(operand->value, 0, 4096);
  }
  return 0;
}

// "16816" is 16 x 8 x 16, and "884" is 8 x 8 x 4.
void read_packed_shape(std::string_view digits, MatrixShape& shape) {
  shape.m = digits.starts_with("16") ? 16 : 8;
  shape.k = parse_integer(digits.substr(shape.m == 16 ? 3 : 2)).value_or(shape.k);
}

uint32_t tensor_cycles(const MatrixShape& shape, const TensorConfig& tensor, int sharers) {
  const double rate = tensor.rate / sharers;
  const double weight = shape.input_bits == 64 ? *tensor.fp64_cost : shape.input_bits / 16.0;
  return std::clamp(std::ceil(1.0 * shape.m * shape.n * shape.k * weight / (shape.sparse ? 2 : 1) / rate), 1.0,
                    30000.0);
}

TimedInstruction cost_of_mma(const Instruction& instruction, const TensorConfig& tensor) {
  const MatrixShape shape = matrix_shape_of(instruction);
  const uint32_t cycles = tensor_cycles(shape, tensor, kSubCores);
  const int interval = std::clamp<long>(std::lround(shape.input_bits == 64 ? cycles : cycles / tensor.mma_efficiency),
                                        *tensor.least_mma_interval, 60000);
  TimedInstruction timed = in_pipe(Pipe::tensor, interval, interval + tensor.mma_latency, Action::mma);
  timed.amount = cycles;
  return timed;
}

TimedInstruction cost_of_wgmma(const Instruction& instruction, const GpuConfig& gpu) {
  const MatrixShape shape = matrix_shape_of(instruction);
  TimedInstruction timed =
      in_pipe(Pipe::wgmma, tensor_cycles(shape, gpu.tensor, 1), gpu.tensor.wgmma_latency, Action::wgmma);
  const bool a_in_registers = instruction.operands.size() > 2 && instruction.operands[1].is(OperandKind::reg) &&
                              instruction.operands[1].index != instruction.operands[0].index;
  const uint32_t a_rows = a_in_registers ? 0 : shape.m / (shape.sparse ? 2 : 1);
  timed.amount = divide_up<uint32_t>((a_rows + shape.n) * shape.k * shape.input_bits / 8, 4 * gpu.l1.shared_banks);
  if (instruction.text.ends_with("gsb0")) timed.write_scoreboard = kWgmmaScoreboard;
  timed.waiters_stall = Counter::wgmma_result_waits;
  return timed;
}

TimedInstruction cost_of_access(const Instruction& instruction, Action action, const L1Config& l1) {
  const bool shared = instruction.space == Space::shared || instruction.space == Space::remote_shared;
  const uint32_t bytes = instruction.access_bytes();
  const bool is_matrix = instruction.mnemonic.ends_with("SM");
  const int matrices = instruction.has("4") ? 4 : instruction.has("2") ? 2 : 1;
  const int address_words = action == Action::async_copy ? 3 : instruction.has("E") ? 2 : 1;
  const int data_words = action == Action::load || action == Action::async_copy ? 0
                         : is_matrix                                            ? matrices
                                                                                : divide_up(bytes, 4U);

  TimedInstruction timed = in_pipe(shared ? Pipe::shared_queue : Pipe::global_queue,
                                   l1.operand_interval * (address_words + data_words), 0, action);
  timed.access_bytes = bytes;
  timed.is_matrix = is_matrix;
  timed.is_generic = instruction.space == Space::generic;
  timed.is_float = instruction.opcode.find("F16") != std::string::npos ||
                   instruction.opcode.find("F32") != std::string::npos || instruction.has("F64");
  timed.is_strong = instruction.has("STRONG") || instruction.has("MMIO");
  timed.bypasses_l1 = instruction.has("BYPASS") || instruction.has("MMIO") ||
                      (instruction.has("STRONG") && (instruction.has("GPU") || instruction.has("SYS")));
  timed.returns_value = action != Action::atomic || instruction.mnemonic.starts_with("ATOM");
  timed.merges_equal_addresses = action != Action::atomic || instruction.has("POPC");
  timed.waiters_stall = shared ? Counter::stall_short_scoreboard : Counter::stall_long_scoreboard;
  return timed;
}

TimedInstruction cost_of_group_wait(const Instruction& instruction) {
  TimedInstruction timed;
  const std::vector<Operand>& operands = instruction.operands;
  const bool names_scoreboard = !operands.empty() && operands[0].is(OperandKind::scoreboard);
  if (instruction.has("LE")) {
    timed.counted_scoreboard = instruction.op_class == OpClass::warpgroup ? kWgmmaScoreboard
                               : names_scoreboard                         ? operands[0].index
                                                                          : 0;
    timed.amount = last_integer(instruction);
  }
  if (!operands.empty() && operands.back().text.starts_with('{')) {
    for (const char digit : operands.back().text)
      timed.wait_mask |= digit >= '0' && digit < '0' + kScoreboards ? 1 << (digit - '0') : 0;
  }
  return timed;
}

TimedInstruction with_long_wait(TimedInstruction timed) {
  timed.waiters_stall = Counter::stall_long_scoreboard;
  return timed;
}

TimedInstruction cost_of_register_budget(const Instruction& instruction) {
  TimedInstruction timed = doing(Action::set_registers);
  timed.amount = last_integer(instruction);
  return timed;
}

}  // namespace

MatrixShape matrix_shape_of(const Instruction& instruction) {
  MatrixShape shape;
  for (const std::string& modifier : instruction.modifiers) {
    if (modifier.size() < 3 || std::isdigit(static_cast<unsigned char>(modifier[0])) == 0) continue;
    const std::vector<std::string_view> sizes = split(modifier, 'x');
    const auto size = [&](int index) { return std::clamp<int64_t>(parse_integer(sizes[index]).value_or(8), 1, 512); };
    if (sizes.size() == 3) {
      shape = {static_cast<uint32_t>(size(0)), static_cast<uint32_t>(size(1)), static_cast<uint32_t>(size(2))};
    } else {
      read_packed_shape(modifier, shape);
    }
    break;
  }
  const char type = instruction.mnemonic[0];
  const bool nibbles = instruction.has("S4") || instruction.has("U4");
  shape.input_bits = type == 'D'               ? 64
                     : type == 'B'             ? 1
                     : nibbles                 ? 4
                     : type != 'H'             ? 8
                     : instruction.has("TF32") ? 32
                                               : 16;
  shape.sparse = instruction.has("SP");
  return shape;
}

TimedInstruction cost_of(const Instruction& instruction, const GpuConfig& gpu) {
  const PipeConfig& pipe = gpu.pipe;
  switch (instruction.op_class) {
    case OpClass::unknown:
      return doing(Action::unknown);
    case OpClass::nop:
      if (instruction.mnemonic == "PREEXIT") return doing(Action::trigger_dependents);
      if (instruction.mnemonic == "ACQBULK") return doing(Action::await_prerequisites);
      return {.stall = static_cast<uint8_t>(instruction.mnemonic == "ERRBAR" ? *gpu.sm.error_barrier_latency : 1)};
    case OpClass::fma:
      return in_pipe(Pipe::fp32, pipe.fp32_interval, pipe.arithmetic_latency);
    case OpClass::integer_multiply:
      return in_pipe(Pipe::multiply,
                     pipe.multiply_interval * (instruction.has("WIDE") || instruction.has("HI") ? 2 : 1),
                     pipe.arithmetic_latency);
    case OpClass::alu:
      return in_pipe(Pipe::alu, pipe.alu_interval, pipe.arithmetic_latency);
    case OpClass::half:
      // The .MMA form is the compiler's way to reach a second pipe.
      return in_pipe(instruction.has("MMA") ? Pipe::tensor : Pipe::half, pipe.half_interval, pipe.arithmetic_latency);
    case OpClass::fp64:
      return in_pipe(Pipe::fp64, pipe.fp64_interval, pipe.fp64_latency);
    case OpClass::special_function:
      return in_pipe(Pipe::special, pipe.special_interval, pipe.special_latency);
    case OpClass::uniform:
      return in_pipe(Pipe::uniform, pipe.uniform_interval, pipe.arithmetic_latency);
    case OpClass::branch:
      return in_pipe(Pipe::branch, pipe.branch_interval, pipe.arithmetic_latency);
    case OpClass::special_register:
      return in_pipe(Pipe::special, pipe.special_interval, pipe.special_register_latency);
    case OpClass::warp_reduce:
    case OpClass::shuffle:
      return in_pipe(Pipe::shared_queue, gpu.l1.operand_interval, pipe.shuffle_latency, Action::shuffle);
    case OpClass::texture:
      return with_long_wait(
          in_pipe(Pipe::global_queue, 2 * gpu.l1.operand_interval, pipe.texture_latency, Action::shuffle));
    case OpClass::mma:
      return cost_of_mma(instruction, gpu.tensor);
    case OpClass::wgmma:
      return cost_of_wgmma(instruction, gpu);
    case OpClass::constant_load:
      return in_pipe(Pipe::none, gpu.fetch.constant_interval * divide_up(instruction.access_bytes(), 4U),
                     gpu.fetch.constant_latency, Action::constant_load);
    case OpClass::load:
      return cost_of_access(instruction, Action::load, gpu.l1);
    case OpClass::store:
      return cost_of_access(instruction, Action::store, gpu.l1);
    case OpClass::atomic:
      return cost_of_access(instruction, Action::atomic, gpu.l1);
    case OpClass::async_copy:
      return cost_of_access(instruction, Action::async_copy, gpu.l1);
    case OpClass::remote_store:
      return cost_of_access(instruction, Action::remote_store, gpu.l1);
    case OpClass::async_commit:
      return with_long_wait(doing(Action::async_commit));
    case OpClass::async_copy_arrive:
      return doing(Action::async_copy_arrive);
    case OpClass::bulk_copy:
      return doing(Action::bulk_copy);
    case OpClass::bulk_commit:
      return with_long_wait(doing(Action::bulk_commit));
    case OpClass::dependency_wait:
      return cost_of_group_wait(instruction);
    case OpClass::mbarrier:
      return with_long_wait(doing(Action::mbarrier));
    case OpClass::block_barrier:
      return doing(instruction.has("ARV") ? Action::block_arrive : Action::block_sync);
    case OpClass::cluster_arrive:
      return doing(Action::cluster_arrive);
    case OpClass::cluster_wait:
      return doing(Action::cluster_wait);
    case OpClass::warpgroup:
      return instruction.has("ARRIVE") ? doing(Action::warpgroup_arrive)
             : instruction.has("WAIT") ? doing(Action::warpgroup_wait)
                                       : cost_of_group_wait(instruction);
    case OpClass::memory_barrier:
      return doing(instruction.has("CTA") ? Action::block_fence : Action::gpu_fence);
    case OpClass::proxy_fence:
      return doing(Action::proxy_fence, gpu.sm.proxy_fence_latency);
    case OpClass::cache_control:
      if (instruction.mnemonic == "UTMACCTL" && instruction.has("PF")) return doing(Action::prefetch_tensor_map);
      return doing(instruction.mnemonic == "CCTL" && instruction.has("IVALL") ? Action::invalidate_l1 : Action::none,
                   pipe.arithmetic_latency);
    case OpClass::sleep:
      return doing(Action::sleep);
    case OpClass::register_budget:
      return cost_of_register_budget(instruction);
  }
  return doing(Action::unknown);
}

}  // namespace warpglass
