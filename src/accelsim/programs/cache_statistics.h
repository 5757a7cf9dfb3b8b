// Our counters under the names of Accel-Sim's cache statistics. All count sectors.
#pragma once

#include "model/counters.h"

namespace warpglass::accelsim {

struct AccessStatistics {
  const char* type;
  uint64_t total = 0;
  uint64_t hits = 0;
  uint64_t pending_hits = 0;  // found on their way from an earlier miss; Accel-Sim counts them as sector misses

  uint64_t misses() const { return total - hits - pending_hits; }
};

using CacheStatistics = std::array<AccessStatistics, 2>;

inline CacheStatistics l1_statistics(const Counters& counters) {
  const uint64_t pending = counters[Counter::l1_load_pending_hits];
  return {{{"GLOBAL_ACC_R", counters[Counter::l1_load_sectors], counters[Counter::l1_load_hits] - pending, pending},
           {"GLOBAL_ACC_W", counters[Counter::l1_store_sectors], counters[Counter::l1_store_hits]}}};
}

inline CacheStatistics l2_statistics(const Counters& counters) {
  return {{{"GLOBAL_ACC_R", counters[Counter::l2_read_sectors], counters[Counter::l2_read_hits]},
           {"GLOBAL_ACC_W", counters[Counter::l2_write_sectors], counters[Counter::l2_write_hits]}}};
}

// Of the warps that the busy SMs could hold, the share that they did.
inline double occupancy_of(const Counters& counters, int warps_per_sm) {
  const double room = static_cast<double>(counters[Counter::sm_active]) * warps_per_sm;
  return room > 0 ? static_cast<double>(counters[Counter::warps_active]) / room : 0;
}

}  // namespace warpglass::accelsim
