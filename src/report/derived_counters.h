// The counters in results that the model does not count, since they follow from the others.
#pragma once

#include "report/results.h"

namespace warpglass {

struct DerivedCounter {
  const char* name;
  const char* unit;
  const char* meaning;
  uint64_t (*value)(const KernelTiming&, const GpuConfig&);
};

std::span<const DerivedCounter> derived_counters();

}  // namespace warpglass
