#include "model/sm/decode/instruction_costs.h"

#include "base/text.h"
#include "gpu/occupancy.h"

namespace warpglass {
namespace {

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

void cost_mma(const Instruction& instruction, const GpuConfig& gpu, TimedInstruction& timed) {
  const TensorConfig& tensor = gpu.tensor;
  const MatrixShape shape = matrix_shape_of(instruction);
  const uint32_t cycles = tensor_cycles(shape, tensor, kSubCores);
  timed.interval = std::clamp<long>(std::lround(shape.input_bits == 64 ? cycles : cycles / tensor.mma_efficiency),
                                    *tensor.least_mma_interval, 60000);
  timed.latency = timed.interval + tensor.mma_latency;
  timed.amount = cycles;
}

void cost_wgmma(const Instruction& instruction, const GpuConfig& gpu, TimedInstruction& timed) {
  const MatrixShape shape = matrix_shape_of(instruction);
  timed.interval = tensor_cycles(shape, gpu.tensor, 1);
  timed.latency = gpu.tensor.wgmma_latency;
  const bool a_in_registers = instruction.operands.size() > 2 && instruction.operands[1].is(OperandKind::reg) &&
                              instruction.operands[1].index != instruction.operands[0].index;
  const uint32_t a_rows = a_in_registers ? 0 : shape.m / (shape.sparse ? 2 : 1);
  timed.amount = divide_up<uint32_t>((a_rows + shape.n) * shape.k * shape.input_bits / 8, 4 * gpu.l1.shared_banks);
  if (instruction.text.ends_with("gsb0")) timed.write_scoreboard = kWgmmaScoreboard;
  timed.waiters_stall = Counter::wgmma_result_waits;
}

void cost_access(const Instruction& instruction, const GpuConfig& gpu, TimedInstruction& timed) {
  const Action action = timed.action;
  const bool shared = instruction.space == Space::shared || instruction.space == Space::remote_shared;
  const uint32_t bytes = instruction.access_bytes();
  const bool is_matrix = instruction.mnemonic.ends_with("SM");
  const int matrices = instruction.has("4") ? 4 : instruction.has("2") ? 2 : 1;
  const int address_words = action == Action::async_copy ? 3 : instruction.has("E") ? 2 : 1;
  const int data_words = action == Action::load || action == Action::async_copy ? 0
                         : is_matrix                                            ? matrices
                                                                                : divide_up(bytes, 4U);

  if (shared) timed.pipe = Pipe::shared_queue;
  timed.interval = gpu.l1.operand_interval * (address_words + data_words);
  timed.access_bytes = bytes;
  timed.is_matrix = is_matrix;
  timed.is_generic = instruction.space == Space::generic;
  timed.is_float = instruction.opcode.find("F16") != std::string::npos ||
                   instruction.opcode.find("F32") != std::string::npos || instruction.has("F64");
  timed.is_strong = instruction.has("STRONG") || instruction.has("MMIO");
  timed.bypasses_l1 = instruction.has("BYPASS") || instruction.has("MMIO") ||
                      (instruction.has("STRONG") && (instruction.has("GPU") || instruction.has("SYS")));
  timed.prefetches_line = instruction.has("LTC128B") || instruction.has("LTC256B");
  timed.returns_value = action != Action::atomic || instruction.mnemonic.starts_with("ATOM");
  timed.merges_equal_addresses = action != Action::atomic || instruction.has("POPC");
  timed.waiters_stall = shared ? Counter::stall_short_scoreboard : Counter::stall_long_scoreboard;
}

void cost_group_wait(const Instruction& instruction, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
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
}

void cost_multiply(const Instruction& instruction, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
  if (has_wide_product(instruction)) timed.interval *= 2;
}

// The .MMA form is the compiler's way to reach a second pipe.
void cost_half(const Instruction& instruction, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
  if (instruction.has("MMA")) timed.pipe = Pipe::tensor;
}

void cost_shuffle(const Instruction& /*instruction*/, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.interval = gpu.l1.operand_interval;
}

// It takes one pass of the unit that serves LDC, and none of the data array.
void cost_warp_reduce(const Instruction& /*instruction*/, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.interval = gpu.fetch.constant_interval;
  timed.latency += gpu.pipe.warp_reduce_latency;
}

void cost_texture(const Instruction& /*instruction*/, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.interval = 2 * gpu.l1.operand_interval;
  timed.waiters_stall = Counter::stall_long_scoreboard;
}

void cost_constant_load(const Instruction& instruction, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.interval = gpu.fetch.constant_interval * divide_up(instruction.access_bytes(), 4U);
  timed.latency = gpu.fetch.constant_latency;
}

void cost_long_wait(const Instruction& /*instruction*/, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
  timed.waiters_stall = Counter::stall_long_scoreboard;
}

void cost_reconvergence(const Instruction& /*instruction*/, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
  timed.reconverges = true;
}

void cost_error_barrier(const Instruction& /*instruction*/, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.stall = gpu.sm.error_barrier_latency;
}

void cost_proxy_fence(const Instruction& /*instruction*/, const GpuConfig& gpu, TimedInstruction& timed) {
  timed.latency = gpu.sm.proxy_fence_latency;
}

void cost_register_budget(const Instruction& instruction, const GpuConfig& /*gpu*/, TimedInstruction& timed) {
  timed.amount = last_integer(instruction);
}

// The interval is the pipe's, unless the handler changes it.
struct CostRow {
  OpClass op_class;
  std::string_view mnemonic;  // these two narrow the row, if they are not empty
  std::string_view modifier;
  Pipe pipe;
  Action action;
  Param<int> PipeConfig::*latency = nullptr;
  void (*handler)(const Instruction& instruction, const GpuConfig& gpu, TimedInstruction& timed) = nullptr;

  bool covers(const Instruction& instruction) const {
    return op_class == instruction.op_class && (mnemonic.empty() || mnemonic == instruction.mnemonic) &&
           (modifier.empty() || instruction.has(modifier));
  }
};

constexpr auto kArithmetic = &PipeConfig::arithmetic_latency;

// The first row that covers an instruction gives its cost.
constexpr CostRow kCostTable[] = {
    {OpClass::fma, "", "", Pipe::fp32, Action::none, kArithmetic},
    {OpClass::alu, "", "", Pipe::alu, Action::none, kArithmetic},
    {OpClass::integer_multiply, "", "", Pipe::multiply, Action::none, kArithmetic, cost_multiply},
    {OpClass::half, "", "", Pipe::half, Action::none, kArithmetic, cost_half},
    {OpClass::fp64, "", "", Pipe::fp64, Action::none, &PipeConfig::fp64_latency},
    {OpClass::special_function, "", "", Pipe::special, Action::none, &PipeConfig::special_latency},
    {OpClass::special_register, "", "", Pipe::special, Action::none, &PipeConfig::special_register_latency},
    {OpClass::uniform, "", "", Pipe::uniform, Action::none, kArithmetic},
    {OpClass::branch, "BSYNC", "", Pipe::branch, Action::none, kArithmetic, cost_reconvergence},
    {OpClass::branch, "", "", Pipe::branch, Action::none, kArithmetic},
    {OpClass::mma, "", "", Pipe::tensor, Action::mma, nullptr, cost_mma},
    {OpClass::wgmma, "", "", Pipe::wgmma, Action::wgmma, nullptr, cost_wgmma},

    {OpClass::load, "", "", Pipe::global_queue, Action::load, nullptr, cost_access},
    {OpClass::store, "", "", Pipe::global_queue, Action::store, nullptr, cost_access},
    {OpClass::atomic, "", "", Pipe::global_queue, Action::atomic, nullptr, cost_access},
    {OpClass::async_copy, "", "", Pipe::global_queue, Action::async_copy, nullptr, cost_access},
    {OpClass::remote_store, "", "", Pipe::global_queue, Action::remote_store, nullptr, cost_access},
    {OpClass::texture, "", "", Pipe::global_queue, Action::shuffle, &PipeConfig::texture_latency, cost_texture},
    {OpClass::shuffle, "", "", Pipe::shared_queue, Action::shuffle, &PipeConfig::shuffle_latency, cost_shuffle},
    {OpClass::warp_reduce, "", "", Pipe::none, Action::constant_load, &PipeConfig::shuffle_latency, cost_warp_reduce},
    {OpClass::constant_load, "", "", Pipe::none, Action::constant_load, nullptr, cost_constant_load},
    {OpClass::async_commit, "", "", Pipe::none, Action::async_commit, nullptr, cost_long_wait},
    {OpClass::async_copy_arrive, "", "", Pipe::none, Action::async_copy_arrive},
    {OpClass::bulk_copy, "", "", Pipe::none, Action::bulk_copy},
    {OpClass::bulk_commit, "", "", Pipe::none, Action::bulk_commit, nullptr, cost_long_wait},
    {OpClass::cache_control, "UTMACCTL", "PF", Pipe::none, Action::prefetch_tensor_map},
    {OpClass::cache_control, "CCTL", "IVALL", Pipe::none, Action::invalidate_l1, kArithmetic},
    {OpClass::cache_control, "", "", Pipe::none, Action::none, kArithmetic},

    {OpClass::dependency_wait, "", "", Pipe::none, Action::none, nullptr, cost_group_wait},
    {OpClass::mbarrier, "", "", Pipe::none, Action::mbarrier, nullptr, cost_long_wait},
    {OpClass::block_barrier, "", "ARV", Pipe::none, Action::block_arrive},
    {OpClass::block_barrier, "", "", Pipe::none, Action::block_sync},
    {OpClass::cluster_arrive, "", "", Pipe::none, Action::cluster_arrive},
    {OpClass::cluster_wait, "", "", Pipe::none, Action::cluster_wait},
    {OpClass::warpgroup, "", "ARRIVE", Pipe::none, Action::warpgroup_arrive},
    {OpClass::warpgroup, "", "WAIT", Pipe::none, Action::warpgroup_wait},
    {OpClass::warpgroup, "", "", Pipe::none, Action::none, nullptr, cost_group_wait},
    {OpClass::memory_barrier, "", "CTA", Pipe::none, Action::block_fence},
    {OpClass::memory_barrier, "", "", Pipe::none, Action::gpu_fence},
    {OpClass::proxy_fence, "", "", Pipe::none, Action::proxy_fence, nullptr, cost_proxy_fence},
    {OpClass::sleep, "", "", Pipe::none, Action::sleep},
    {OpClass::register_budget, "", "", Pipe::none, Action::set_registers, nullptr, cost_register_budget},
    {OpClass::nop, "PREEXIT", "", Pipe::none, Action::trigger_dependents},
    {OpClass::nop, "ACQBULK", "", Pipe::none, Action::await_prerequisites},
    {OpClass::nop, "ERRBAR", "", Pipe::none, Action::none, nullptr, cost_error_barrier},
    {OpClass::nop, "", "", Pipe::none, Action::none},
};

}  // namespace

bool has_wide_product(const Instruction& instruction) {
  return instruction.op_class == OpClass::integer_multiply && (instruction.has("WIDE") || instruction.has("HI"));
}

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
  for (const CostRow& row : kCostTable) {
    if (!row.covers(instruction)) continue;
    TimedInstruction timed = {.pipe = row.pipe, .action = row.action};
    if (const auto interval = info_of(row.pipe).interval) timed.interval = gpu.pipe.*interval;
    if (row.latency != nullptr) timed.latency = gpu.pipe.*row.latency;
    if (row.handler != nullptr) row.handler(instruction, gpu, timed);
    return timed;
  }
  return {.action = Action::unknown};
}

}  // namespace warpglass
