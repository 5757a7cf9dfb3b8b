#include "accelsim/options/configuration.h"

#include <algorithm>

#include "accelsim/options/mapper.h"
#include "accelsim/options/option_names.h"
#include "base/error.h"
#include "base/text.h"
#include "gpu/gpu_file.h"

namespace warpglass::accelsim {
namespace {

std::string list_not_modelled(const std::vector<std::string>& names, std::string_view prefix) {
  constexpr size_t kColumns = 120;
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

}  // namespace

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
  const std::vector<std::string>& known = known_option_names();
  std::vector<std::string> not_modelled;
  std::string unknown;
  for (const std::string& name : options.not_honoured()) {
    if (std::find(known.begin(), known.end(), name) != known.end()) {
      not_modelled.push_back(name);
    } else {
      // Not refused, since forks have options of their own.
      unknown += fmt::format("{}warning: {} is not a known option of Accel-Sim, and has no effect{}\n", prefix, name,
                             suggestion(name, known));
    }
  }
  return list_not_modelled(not_modelled, prefix) + unknown;
}

}  // namespace warpglass::accelsim
