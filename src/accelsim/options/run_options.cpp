#include "accelsim/options/run_options.h"

#include <algorithm>

namespace warpglass::accelsim {

RunOptions run_options_from(Options& options) {
  RunOptions run;
  if (const Option* option = options.take("-trace")) {
    if (option->value.empty()) option->reject("a kernel list");
    run.trace = option->value;
  }
  if (const Option* option = options.take("-gpgpu_perf_sim_memcpy")) run.copies_preload_l2 = option->flag();
  if (const Option* option = options.take("-gpgpu_flush_l2_cache")) run.flushes_l2 = option->flag();
  const Option* const window = options.take("-gpgpu_max_concurrent_kernel");
  if (const Option* option = options.take("-gpgpu_concurrent_kernel_sm"); option != nullptr && option->flag())
    run.concurrent_kernels = window != nullptr ? window->integer(1) : 32;
  const auto limit = [&](std::string_view name) {
    const Option* const option = options.take(name);
    return option != nullptr && option->integer() != 0 ? static_cast<uint64_t>(option->integer()) : UINT64_MAX;
  };
  run.most_cycles = limit("-gpgpu_max_cycle");
  run.most_thread_instructions = limit("-gpgpu_max_insn");
  if (const Option* option = options.take("-gpgpu_runtime_stat"))
    run.sample_cycles = static_cast<uint64_t>(std::min(option->numbers(':', 1, 1)[0], 1e9));
  if (const Option* option = options.take("-warpglass_threads"))
    run.threads = static_cast<int>(std::min<int64_t>(option->integer(1), 1024));
  if (const Option* option = options.take("-warpglass_json")) run.json = option->value;
  return run;
}

}  // namespace warpglass::accelsim
