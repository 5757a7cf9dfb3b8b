#include "model/sm/sm_context.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "model/hosting/sm_policies.h"

namespace warpglass {

bool Tenant::is_in_host_memory(Address first_byte) const {
  const auto range = std::partition_point(host_memory.begin(), host_memory.end(),
                                          [&](const AddressRange& each) { return each.end() <= first_byte; });
  return range != host_memory.end() && range->address < first_byte + kLineBytes;
}

SmContext::SmContext(Unit& sm, const Machine& model)
    : unit(sm),
      machine(model),
      gpu(model.gpu),
      gpc(model.gpc_unit(model.sm_places[sm.id()].gpc)),
      link_latency(gpu.crossbar.sm_latency),
      request_time(ticks_in(gpu.crossbar.sm_request_interval)),
      write_sector_time(ticks_in(kSectorBytes / gpu.crossbar.sm_write_bandwidth)),
      read_sector_time(ticks_in(kSectorBytes / gpu.crossbar.sm_read_bandwidth)),
      fill_time(ticks_in(gpu.l1.fill_cycles)),
      blocks(gpu.sm.blocks) {}

double SmContext::phase() const { return std::fmod(unit.id() * std::numbers::phi, 1); }

Cycle SmContext::order_accesses() {
  if (!std::exchange(has_unordered_accesses, false)) return now;
  const Ticks time = ticks_in(gpu.l1.order_marker_cycles);
  tag_stage.take(now, time);
  return std::max(data_array.take(now, time), now + 1) - 1;
}

void SmContext::name_requester(Cycle arrival) const { policies->name_requester(arrival); }

}  // namespace warpglass
