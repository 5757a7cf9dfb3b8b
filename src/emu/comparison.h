// Sets what the emulator computed beside what the GPU did.
#pragma once

#include <string>
#include <string_view>

#include "emu/emulator.h"

namespace warpglass {

enum class Verdict {
  exact,
  close,            // differs only by rounding, in floating-point sums whose order is free
  order_dependent,  // differs only where our own output changes under a second schedule
  wrong,
};

std::string_view name_of(Verdict verdict);

struct Comparison {
  Verdict verdict = Verdict::exact;
  uint64_t differing_bytes = 0;
  Address first_difference = 0;  // among those that decided the verdict
  std::string detail;            // both values there and the instruction that stored ours; empty if exact
};

// `emulated` is what emulate() made of `before`. Where they differ from the GPU's result, the launch runs again, up to
// three times, to find out why.
Comparison compare_with_gpu(const Snapshot& before, const Snapshot& emulated, const GpuResult& expected,
                            const GpuConfig& gpu, int threads = 1);

}  // namespace warpglass
