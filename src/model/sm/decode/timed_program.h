// A program as the model sees it: each instruction's costs, worked out once.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "gpu/gpu_config.h"
#include "isa/program.h"
#include "model/counters.h"
#include "model/engine/message.h"
#include "model/sm/decode/pipe_table.h"

namespace warpglass {

// What happens at issue, beyond taking the pipe.
enum class Action : uint8_t {
  none,
  result_after_latency,
  unknown,
  shuffle,
  constant_load,
  load,
  store,
  atomic,
  async_copy,
  async_commit,
  async_copy_arrive,
  remote_store,
  mma,
  wgmma,
  bulk_copy,
  bulk_commit,
  mbarrier,
  block_arrive,
  block_sync,
  warpgroup_arrive,
  warpgroup_wait,
  cluster_arrive,
  cluster_wait,
  block_fence,
  gpu_fence,
  proxy_fence,
  invalidate_l1,
  prefetch_tensor_map,
  sleep,
  set_registers,
  trigger_dependents,
  await_prerequisites,
};

// Groups of WGMMAs are counted like a seventh scoreboard.
inline constexpr uint8_t kWgmmaScoreboard = kScoreboards;
inline constexpr uint32_t kConstantLineBytes = 64;
inline constexpr uint32_t kNoLine = UINT32_MAX;

struct RegisterRange {
  uint8_t first = 0;
  uint8_t count = 0;
};

struct alignas(64) TimedInstruction {
  Pipe pipe = Pipe::none;
  Action action = Action::none;
  uint8_t step_words = 0;
  uint8_t stall = 1;
  uint8_t wait_mask = 0;
  uint8_t write_scoreboard = kNoScoreboard;
  uint8_t read_scoreboard = kNoScoreboard;
  bool yields = false;
  // Reads of each register bank: [0] after another warp's instruction, [1] with this warp's operands kept for reuse.
  std::array<std::array<uint8_t, 2>, 2> bank_reads = {};
  uint16_t interval = 0;  // in the pipe
  uint16_t latency = 0;
  uint32_t code_line = 0;
  uint32_t offset = 0;

  bool has_rare_conditions = false;            // any of the next three
  bool by_registers = false;                   // it has no control bits
  uint8_t counted_scoreboard = kNoScoreboard;  // DEPBAR: waits until this is at most `amount`
  uint8_t access_bytes = 4;
  uint32_t constant_line = kNoLine;  // of a constant operand

  Counter waiters_stall = Counter::stall_short_scoreboard;
  bool bypasses_l1 = false;
  bool is_strong = false;
  bool is_matrix = false;  // LDSM, STSM
  bool returns_value = false;
  bool merges_equal_addresses = false;
  bool is_float = false;
  bool is_generic = false;
  bool prefetches_line = false;  // into L2, if it misses there
  bool is_plain = false;         // it only takes its pipe for a fixed time, and is no branch
  bool has_conditions = false;   // scoreboards or rare ones
  bool reconverges = false;      // and so costs what a taken branch does
  uint16_t amount = 0;  // WGMMA: cycles of the shared-memory port; mma.sync: tensor cycles; USETMAXREG: registers
  RegisterRange result;
  std::array<RegisterRange, 4> sources = {};
  const Instruction* source = nullptr;
};

struct FetchLine {
  LineAddress memory_line = {};
  Cycle preloaded_at = kNever;  // how long after its start the launch has put it in the GPCs' caches
  bool is_last = false;         // of its program's code
};

// Lines of code and constants are numbered across a device's launches, and those of one program share their numbers.
struct FetchLines {
  std::vector<FetchLine> code;
  std::vector<FetchLine> constants;  // two in each memory line
  // By a program's hash and its numbers of lines: its first line of each.
  std::map<std::array<uint64_t, 3>, std::pair<uint32_t, uint32_t>> programs = {};
};

class TimedProgram {
 public:
  // Appends its lines to `lines`, unless they are there.
  TimedProgram(const Program& program, const GpuConfig& gpu, FetchLines& lines);

  const TimedInstruction* instructions() const { return instructions_.data(); }
  // The scoreboards whose count, not only whose being zero, some instruction waits for.
  uint8_t counted_scoreboards() const { return counted_scoreboards_; }
  bool has_control_bits() const { return has_control_bits_; }
  // Without those, the registers up to the highest that an instruction names.
  uint32_t tracked_registers() const { return tracked_registers_; }
  // How long after its start the SMs of a GPC stop competing for its code and parameters.
  Cycle contended_cycles() const { return contended_cycles_; }
  bool uses_wgmma() const { return uses_wgmma_; }

  // `address` is bank << 16 | offset.
  uint32_t constant_line(Address address) const;

 private:
  void number_lines(const Program& program, const FetchConfig& config, FetchLines& lines);

  struct Bank {
    uint32_t first_line = 0;
    uint32_t lines = 0;
  };

  std::vector<TimedInstruction> instructions_;
  uint8_t counted_scoreboards_ = 0;
  bool has_control_bits_;
  bool uses_wgmma_ = false;
  uint32_t tracked_registers_ = 0;
  uint32_t first_code_line_ = 0;
  Cycle contended_cycles_ = 0;

  std::array<Bank, 32> banks_ = {};
};

}  // namespace warpglass
