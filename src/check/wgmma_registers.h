// The registers that WGMMAs own from their issue until the wait for their group.
#pragma once

#include <bitset>

#include "check/hazards.h"

namespace warpglass::check {

using RegisterSet = std::bitset<emu::Places::kFirstPredicate>;

// An instruction's use of the registers that some WGMMA of its kernel uses.
struct RegisterUse {
  RegisterSet read, written;
  bool is_any = false;
};

// By instruction; empty for a kernel without WGMMA.
std::vector<RegisterUse> wgmma_register_uses(const emu::Kernel& kernel);

// Of one warp.
class WgmmaRegisters {
 public:
  WgmmaRegisters(const std::vector<RegisterUse>& uses, HazardLog& log) : uses_(uses), log_(log) {}

  void start();
  void execute(const AccessRecord& instruction, const Site& site);

 private:
  struct InFlight {
    AccessRecord wgmma;
    uint32_t group;
  };

  void issue(const AccessRecord& wgmma, bool ends_group);
  void wait(uint32_t groups_left);
  void check(const AccessRecord& instruction, const RegisterSet& read, const RegisterSet& written);

  const std::vector<RegisterUse>& uses_;
  HazardLog& log_;
  std::vector<InFlight> in_flight_;
  uint32_t closed_groups_ = 0;
  bool lacks_first_fence_ = true;
  RegisterSet accumulators_, operands_;  // of those
  // Since the last wgmma.fence: the registers that were written, and an instruction for each.
  RegisterSet unfenced_;
  std::vector<AccessRecord> writers_;
};

}  // namespace warpglass::check
