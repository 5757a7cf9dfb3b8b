// The model's parts as version 0.1 named them, with plain integers for lines, tags and ticks.
#include "gpu/gpu_file.h"
#include "model/memory/l2_slice.h"
#include "model/sm/coalescing.h"
#include "model/sm/instruction_costs.h"
#include "model/sm/sm.h"

int main() {
  using namespace warpglass;
  const Machine machine(load_gpu("h100"));
  SectoredCache cache(1 << 16, 4, machine.l2_replacement);
  const Address line = 12345;
  MshrTable<int> misses;
  const uint32_t tag = misses.open(&cache.access(cache.set_for(line), line).line, line, kWholeLine);
  const Message request = {.address = line, .tag = tag};
  const Ticks ticks = machine.costs.slice_access * 2 + 1;
  const int latency = machine.gpu.l2.latency;
  const bool holds = cache.find(cache.set_for(line), request.address)->fill == request.tag && ticks > kTicksPerCycle &&
                     latency > 0 && machine.home_slice(line) < machine.slices && Pipe::fp32 < Pipe::special;
  return holds ? 0 : 1;
}
