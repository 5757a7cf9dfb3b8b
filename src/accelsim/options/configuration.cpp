#include "accelsim/options/configuration.h"

#include "accelsim/options/mapper.h"
#include "base/error.h"
#include "gpu/gpu_file.h"

namespace warpglass::accelsim {

GpuConfig gpu_from_options(Options& options) {
  const Option* const major = options.take("-gpgpu_compute_capability_major");
  const int64_t generation = major != nullptr ? major->integer() : 9;
  GpuConfig gpu = load_gpu(generation >= 9   ? "h100"
                           : generation == 8 ? "a100"
                                             : "v100",
                           {"chip.name=Accel-Sim configuration", "chip.calibrated=false"});
  const Mapper mapper = {options, gpu};
  if (major != nullptr) {
    const Option* const minor = options.take("-gpgpu_compute_capability_minor");
    mapper.set(*major, "chip.architecture", major->count() * 10 + (minor != nullptr ? minor->count() : 0));
  }
  map_cores(mapper);
  map_memory(mapper);
  try {
    gpu.validate();
  } catch (const InputError& error) {
    throw InputError("the options do not describe a GPU: {}", error.what());
  }
  return gpu;
}

std::string describe_not_honoured(const Options& options, std::string_view prefix) {
  constexpr size_t kColumns = 120;
  const std::vector<std::string> names = options.not_honoured();
  if (names.empty()) return {};
  std::string text = fmt::format("{}These options are not modelled, and have no effect:", prefix);
  size_t column = kColumns;
  for (const std::string& name : names) {
    if (column + name.size() >= kColumns) {
      text += fmt::format("\n{} ", prefix);
      column = prefix.size() + 1;
    }
    text += ' ' + name;
    column += name.size() + 1;
  }
  return text + '\n';
}

}  // namespace warpglass::accelsim
