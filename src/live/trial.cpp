#include "live/trial.h"

#include "model/simulator.h"

namespace warpglass::live {

Path trace_trial(LiveGpu& gpu, const KernelCall& call, const Path& folder, int threads) {
  LiveModule::Code code = gpu.code_of(call, threads);
  const emu::LazyMemory memory = {
      [&](Address address) -> std::optional<AddressRange> { return gpu.reachable_at(address); },
      [&](Address address, std::span<char> into) {
        std::copy_n(gpu.reachable_at(address).value().host_of(address), into.size(), into.data());
      }};
  Path trace = folder / "trace";
  emu::emulate_probed(code.launch, gpu.config(), {.threads = threads, .trace_path = trace, .needs_output = false},
                      {.lazy_memory = &memory, .program = &code.program});
  return trace;
}

double time_trial(LiveGpu& gpu, const KernelCall& call) {
  const TemporaryFolder folder;
  return Simulator(gpu.config()).run(TraceFile(trace_trial(gpu, call, folder.path(), 1))).nanoseconds;
}

}  // namespace warpglass::live
