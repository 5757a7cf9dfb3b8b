#include "live/trial.h"

#include "model/simulator.h"

namespace warpglass::live {

double time_trial(LiveGpu& gpu, const KernelCall& call) {
  LiveModule::Code code = gpu.code_of(call, 1);
  const emu::LazyMemory memory = {
      [&](Address address) -> std::optional<AddressRange> { return gpu.reachable_at(address); },
      [&](Address address, std::span<char> into) {
        std::copy_n(gpu.reachable_at(address).value().host_of(address), into.size(), into.data());
      }};
  const TemporaryFolder folder;
  const Path trace = folder.path() / "trace";
  emu::emulate_probed(code.launch, gpu.config(), {.trace_path = trace, .needs_output = false},
                      {.lazy_memory = &memory, .program = &code.program});
  return Simulator(gpu.config()).run(TraceFile(trace)).nanoseconds;
}

}  // namespace warpglass::live
