// Decides, from the code alone, what to compute and which accesses to order.
#pragma once

#include <functional>
#include <vector>

#include "emu/analysis/liveness.h"
#include "emu/memory/missing_value.h"

namespace warpglass::emu {

struct Plan {
  std::vector<Op> ops;
  std::vector<bool> only_peeks;
  std::vector<uint16_t> slots_to_clear;
  bool blocks_may_meet = false;
  bool polls_global_memory = false;
  bool has_barriers = false;
  bool skips_stores = false;
  bool performs_plain_shared_stores = true;
  bool reads_shared = false;  // here and below: in a way that is performed
  bool reads_global = false;
  bool shadows_shared = false;
  bool adds_floats_unordered = false;
};

// Which accesses are ordered, and where a warp may be interrupted, is the same in every plan; so is the trace.
class Planner {
 public:
  Planner(const Kernel& kernel, bool computes_everything, bool interrupts_anywhere);

  Plan plan() const;
  // Later plans compute at least what was missing.
  void learn(MissingValue missing);

 private:
  void order_accesses();
  void settle();
  bool force_if_cheap(const std::function<bool(uint32_t)>& chosen);
  void anticipate_stores();
  bool is_plain_shared_store(uint32_t index) const;

  const Kernel& kernel_;
  bool computes_everything_;
  Plan common_;
  std::vector<bool> forced_;
  Liveness liveness_;
  int lessons_ = 0;
};

}  // namespace warpglass::emu
