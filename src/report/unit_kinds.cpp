#include "report/unit_kinds.h"

#include "gpu/occupancy.h"

namespace warpglass {

std::vector<UnitKind> unit_kinds(const GpuConfig& gpu) {
  using enum UnitKind::Place;
  const int sms = gpu.chip.sms;
  const int sub_cores = sms * kSubCores;
  const int gpcs = place_sms(gpu).back().gpc + 1;
  return {
      {"issue", "instruction issue", Counter::instructions, sub_cores, sm},
#define CONTROL_PIPE(name, kind, title, ...) {#name, title, Counter::busy_##name, sub_cores, pipe},
#define DATA_PIPE(name, kind, title, instructions, longest, flop, ...) \
  {#name, title, Counter::busy_##name, sub_cores, pipe, &gpu.pipe.name##_interval, flop},
#include "gpu/pipes.def"
      {"tensor", "tensor cores", Counter::busy_tensor, sub_cores, pipe},
      {"l1", "L1 and shared memory", Counter::busy_l1, sms, sm},
      {"sm_read_port", "SM read ports", Counter::busy_sm_read_port, sms, sm},
      {"sm_write_port", "SM write ports", Counter::busy_sm_write_port, sms, sm},
      {"gpc_read_port", "GPC read ports", Counter::busy_gpc_read_port, gpcs, chip},
      {"gpc_write_port", "GPC write ports", Counter::busy_gpc_write_port, gpcs, chip},
      {"l2", "L2 slices", Counter::busy_l2, gpu.l2.slices, chip},
      {"l2_atomic", "L2 atomic units", Counter::busy_l2_atomic, gpu.l2.slices, chip},
      {"far_link", "link between partitions", Counter::busy_far_link, gpu.l2.slices, chip},
      {"dram", "DRAM", Counter::busy_dram, gpu.dram.channels, chip},
  };
}

Json units_json(const GpuConfig& gpu) {
  constexpr const char* kPlaces[] = {"pipe", "sm", "chip"};
  Json json;
  for (const UnitKind& unit : unit_kinds(gpu)) {
    json[unit.name] = {{"title", unit.title}, {"place", kPlaces[static_cast<int>(unit.place)]}};
    if (unit.interval != nullptr) json[unit.name].update({{"interval", unit.interval->key()}, {"flop", unit.flop}});
  }
  return json;
}

}  // namespace warpglass
