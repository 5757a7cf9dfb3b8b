#include <cstdio>

#include "gpu/gpu_file.h"
#include "run/run.h"

int main(int argc, char** argv) {
  using namespace warpglass;
  if (argc != 2) return 2;
  const RunResult run = simulate_run(find_inputs(argv[1]), load_gpu("h100"), {});
  std::printf("%.0f\n", run_total(run).nanoseconds);
  return run_total(run).kernels == run.kernels.size() ? 0 : 1;
}
