#include "cli/companion/program_environment.h"

#include "base/environment.h"
#include "capture/child_process.h"
#include "launch/nvdisasm.h"
#include "live/command_link.h"

namespace warpglass::cli {

void offer_simulated_gpu(const Path& run_folder) {
  setenv(live::kRunFolderVariable, run_folder.c_str(), 1);
  setenv("WARPGLASS_BUILD_DIR", executable_folder().c_str(), 0);
  offer_python_hooks(true);
  // Where we find none, a Python that has Triton still brings its own.
  try {
    setenv("WARPGLASS_NVDISASM", std::filesystem::absolute(find_nvdisasm()).c_str(), 1);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the program's first launch says so
  }

  const Path library = executable_folder() / "libwarpglass-cuda.so";
  if (!std::filesystem::exists(library)) {
    fmt::print(
        stderr,
        "warpglass: this build runs only Triton programs; build it where there is a CUDA toolkit to run CUDA ones\n");
    return;
  }
  // One library under all the names, so that the runtime and the driver share their state.
  const Path links = run_folder / "lib";
  create_folder(links);
  for (const char* const name : {"libcuda.so", "libcuda.so.1", WARPGLASS_CUDA_RUNTIME})
    std::filesystem::create_symlink(library, links / name);
  // The library finds those that a wheel bundles relative to its own path, which a link changes.
  const Path bundled = executable_folder() / "../../../warpglass.libs";
  if (std::filesystem::exists(bundled)) prepend_to_search_path("LD_LIBRARY_PATH", bundled);
  prepend_to_search_path("LD_LIBRARY_PATH", links);
}

}  // namespace warpglass::cli
