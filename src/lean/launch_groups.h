#pragma once

#include <list>
#include <unordered_map>

#include "lean/lean_emulation.h"

namespace warpglass {

// Makes a program's launches lean, and emulates as few of them as it can. A group's launches have the same code, shape,
// constants and steering scalars. Where no memory steers them, the first stands for all. Where some does, each launch's
// own is compared with that of the last one emulated.
class LaunchGroups {
 public:
  struct Limits {
    uint64_t small_bytes = 256 << 10;  // an array up to this size may hold indices or lengths, and is always compared
    uint64_t large_bytes = 64 << 20;   // of larger arrays in all; beyond it, stand-ins that give the same work will do
    uint64_t lean_cost = 100'000'000;  // beyond this, a launch that large arrays steer is emulated only now and then
    uint64_t held_bytes = 512 << 20;   // of all groups' memory, kept to compare with
  };

  struct Taken {
    LeanLaunch lean;
    std::shared_ptr<const LeanEmulation> emulation;  // its own, or that of the launch that it is like
    bool was_emulated = false;
  };

  LaunchGroups() = default;
  explicit LaunchGroups(Limits limits) : limits_(limits) {}

  // The launch's regions are those that `memory` lacks. `catch_up` is called before any memory is read.
  // Throws what emulate() does.
  Taken take(const Snapshot& launch, const emu::LazyMemory& memory, const std::function<void()>& catch_up,
             const GpuConfig& gpu, const EmulationOptions& options);

 private:
  struct Group {
    std::shared_ptr<const LeanEmulation> sample;
    std::vector<SteeringMemory> memory;  // the sample's
    uint64_t launches = 1;
    uint64_t last_turn = 0;
    // A second emulation has loaded just what the first, relocated, foretold.
    bool relocates = false;
    bool varies = false;  // large arrays have changed its work, or its memory was not where it was foretold
  };

  std::optional<LeanLaunch> imitate(const Group& group, const Snapshot& launch, const emu::LazyMemory& memory) const;
  bool needs_no_emulation(const Group& group, const LeanLaunch& imitation) const;
  bool is_beyond_budget(const std::vector<SteeringMemory>& memory) const;
  std::vector<SteeringMemory> own_memory(const LeanEmulation& emulation, const emu::LazyMemory& memory) const;
  void forget_beyond_limit();
  LeanOrigin save_memory(Group& group, const Snapshot& launch, const emu::LazyMemory& memory, const GpuConfig& gpu,
                         const EmulationOptions& options);

  Limits limits_;
  std::unordered_map<uint64_t, std::list<Group>> by_kernel_;  // each with the latest first
  uint64_t large_bytes_ = 0;
  uint64_t held_bytes_ = 0;  // at most
  uint64_t turns_ = 0;
};

}  // namespace warpglass
