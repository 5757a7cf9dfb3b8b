#include "model/sm/sm_context.h"

namespace warpglass {

bool Tenant::is_in_host_memory(Address line) const {
  const auto range = std::partition_point(host_memory.begin(), host_memory.end(),
                                          [&](const AddressRange& each) { return each.end() <= line * kLineBytes; });
  return range != host_memory.end() && range->address < (line + 1) * kLineBytes;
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

}  // namespace warpglass
