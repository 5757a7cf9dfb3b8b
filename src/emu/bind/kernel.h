// A program bound to handlers.
#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "emu/bind/op.h"
#include "isa/program.h"

namespace warpglass::emu {

using ConstantBanks = std::map<int, std::string>;

class Kernel {
 public:
  // An instruction that cannot be bound becomes one that fails when it is executed. Both arguments must outlive this.
  Kernel(const Program& program, const ConstantBanks& banks);

  const Program& program() const { return program_; }
  // One more than there are instructions: the last catches a warp that runs off the end.
  const std::vector<Op>& ops() const { return ops_; }
  const std::vector<Facts>& facts() const { return facts_; }
  uint32_t slots() const { return slots_; }
  uint32_t first_register_slot() const { return first_register_slot_; }  // the uniform registers come before
  // Why an instruction could not be bound, by its index.
  const std::map<uint32_t, std::string>& rejections() const { return rejections_; }

  // Has the cluster's monitor called around each of these instructions.
  void tell_monitor_of(const std::vector<bool>& instructions);

 private:
  friend class Binder;

  void bind(uint32_t index);
  void bind_failure(uint32_t index, const std::string& message);

  const Program& program_;
  const ConstantBanks& banks_;
  std::vector<Op> ops_;
  std::vector<Facts> facts_;
  uint32_t first_register_slot_;
  uint32_t slots_;
  std::map<uint32_t, std::string> rejections_;
  std::pmr::monotonic_buffer_resource closures_;
  std::unordered_map<uint32_t, const Lanes*> immediates_;
};

// Nothing if the emulator can execute the instruction.
std::optional<std::string> why_unsupported(const Instruction& instruction);

}  // namespace warpglass::emu
