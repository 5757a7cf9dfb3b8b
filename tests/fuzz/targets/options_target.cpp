// The text files that people write: Accel-Sim's options and kernel lists, and our GPU files. The first byte picks one.
#include "accelsim/files/kernel_list.h"
#include "accelsim/options/configuration.h"
#include "accelsim/options/run_options.h"
#include "base/error.h"
#include "fuzz_target.h"
#include "gpu/gpu_file.h"

namespace warpglass::fuzz {
namespace {

void read_settings(std::string_view input) {
  if (input.empty()) return;
  const Path file = scratch_file("settings", input.substr(1));
  if (input[0] == 'G') {
    to_yaml(load_gpu(file));
  } else if (input[0] == 'K') {
    scratch_file("kernel-1.traceg", "");
    accelsim::read_kernel_list(file);
  } else {
    accelsim::Options options({"-config", file});
    accelsim::run_options_from(options);
    to_yaml(accelsim::gpu_from_options(options));
    accelsim::describe_not_honoured(options, "");
  }
}

Seeds settings_seeds() {
  return {"G" + read_file("gpus/h200.yaml"), "Gbase: v100\nl2.size: 3\nchip: {gpcs: 2, sms: 5, gpc_sms: [2, 3]}\n",
          "KMemcpyHtoD,0x00007e0000000000,4096\nkernel-1.traceg\nMemcpyDtoH,0x7e0000000000,16\n",
          "O" + read_file("tests/data/every_option.config")};
}

const Registration kOptions("options", {read_settings, settings_seeds});

}  // namespace
}  // namespace warpglass::fuzz
