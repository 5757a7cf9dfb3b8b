// The kinds of unit whose use is reported.
#pragma once

#include <vector>

#include "base/json.h"
#include "gpu/gpu_config.h"
#include "model/counters.h"

namespace warpglass {

struct UnitKind {
  enum class Place : uint8_t { pipe, sm, chip };

  const char* name;  // a key in results
  const char* title;
  Counter busy;
  int count;
  Place place;
  const Parameter* interval = nullptr;  // of a pipe that computes on data
  int flop = 0;                         // of a lane's multiply-add in that pipe
};

std::vector<UnitKind> unit_kinds(const GpuConfig& gpu);
// As the results give them.
Json units_json(const GpuConfig& gpu);

}  // namespace warpglass
