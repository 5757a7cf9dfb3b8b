// The loads of `warpglass tune --power`. Each keeps some units busy for tens of microseconds, on operands from memory.
#pragma once

#include <functional>

#include "probe.h"

enum class Element { bf16, fp16, fp32, fp64, e4m3 };

enum class Values {
  zeros,
  normal,     // as weights and activations are
  small,      // whole numbers from -8 to 8
  rectified,  // normal, with the negative half zero
};

// `source` holds the values, and has this many bytes. So has `target`.
constexpr size_t kPowerArrayBytes = 256 * MiB;

struct PowerLoad {
  std::string name;
  std::function<void(const uint4* source, uint4* target)> enqueue;
  Element element = Element::bf16;
  std::vector<Values> values = {Values::zeros, Values::normal};
  bool stays_in_l2 = false;      // part of its data, from one launch to the next
  bool may_reach_limit = false;  // so the governor needs time to settle
};

using PowerLoads = std::vector<PowerLoad>;
PowerLoads pipe_loads();
PowerLoads memory_loads();
PowerLoads tensor_loads();
PowerLoads program_loads();
