#include "capture/launcher.h"

#include <dlfcn.h>

#include "base/error.h"
#include "capture/child_process.h"

namespace warpglass {

Path find_capture_library() {
  Path library = executable_folder() / "libwarpglass-capture.so";
  if (!std::filesystem::exists(library)) {
    throw InputError("{} is missing; `make build` builds it where there is a CUDA toolkit, 12.8 or later, with CUPTI",
                     library.string());
  }
  return library;
}

std::optional<std::string> run_with_library(const std::vector<std::string>& command, const CaptureSettings& settings) {
  const Path library = find_capture_library();
  setenv("CUDA_INJECTION64_PATH", library.c_str(), 1);
  setenv("NVTX_INJECTION64_PATH", library.c_str(), 1);
  setenv(kSettingsVariable, encode_settings(settings).c_str(), 1);
  if (settings.stops) setenv("PYTHONUNBUFFERED", "1", 0);  // or its output would end early too
  const bool hooks_layers = !settings.layers.empty();
  if (!offer_python_hooks(hooks_layers || settings.names_operators) && hooks_layers)
    throw InputError("--layer needs the package torch_hook, which is not beside this program");
  return describe_failure(run_program(command));
}

std::optional<std::string> why_no_gpu() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return "this machine has no NVIDIA driver, and capturing needs a GPU";
  unsetenv("CUDA_INJECTION64_PATH");
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  if (start == nullptr || start(0) != 0) return "the NVIDIA driver finds no GPU that it can use";
  return std::nullopt;
}

bool draw_graph(const Path& dot_file) {
  const Path file = std::filesystem::absolute(dot_file);
  const TemporaryFolder scratch;
  try {
    if (run_program({"dot", "-Tsvg", "-o", scratch.path() / "graph.svg", file}) != 0) return false;
  } catch (const InputError&) {
    return false;  // Graphviz is optional
  }
  write_file(Path(file).replace_extension(".svg"), read_file(scratch.path() / "graph.svg"));
  return true;
}

}  // namespace warpglass
