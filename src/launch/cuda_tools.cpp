#include "launch/cuda_tools.h"

#include <glob.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

// Where NVIDIA's packages and Triton keep it in the Python installation at `prefix`.
void add_python_packages(const Path& prefix, const std::string& tool, std::vector<Path>& candidates) {
  for (const char* const package : {"nvidia/*", "triton/backends/nvidia"}) {
    glob_t found = {};
    if (glob((prefix / "lib/python3*/*-packages" / package / "bin" / tool).c_str(), 0, nullptr, &found) == 0)
      candidates.insert(candidates.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
}

std::vector<Path> candidates_for(const std::string& tool) {
  const std::string search_path = environment_value("PATH");
  std::vector<Path> candidates;
  std::vector<Path> prefixes;
  for (const std::string_view folder : split(search_path, ':')) {
    if (folder.empty()) continue;
    candidates.push_back(Path(folder) / tool);
    prefixes.push_back(Path(folder) / "..");
  }
  for (const char* const name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    const Path root = environment_value(name);
    if (root.empty()) continue;
    candidates.push_back(root / "bin" / tool);
    prefixes.push_back(root);
  }
  candidates.push_back(Path("/usr/local/cuda/bin") / tool);
  const Path python = environment_value("WARPGLASS_PYTHON");
  if (!python.empty()) prefixes.push_back(python.parent_path().parent_path());
  prefixes.push_back(executable_folder() / "../../.venv");  // a checkout's
  prefixes.push_back(Path(environment_value("HOME")) / ".local");
  for (const Path& prefix : prefixes) add_python_packages(prefix, tool, candidates);
  return candidates;
}

}  // namespace

Path find_cuda_tool(const CudaTool& tool) {
  Path chosen = environment_value(tool.variable);
  if (!chosen.empty()) {
    if (!is_executable_file(chosen))
      throw InputError("{} names {}, which is not a program", tool.variable, chosen.string());
    return chosen;
  }
  for (const Path& candidate : candidates_for(tool.name)) {
    if (is_executable_file(candidate)) return candidate;
  }
  throw InputError(
      "{} is needed to {}, and is not on PATH, in CUDA_HOME or in a Python package; run `pip install {}`, or set {} to "
      "its path",
      tool.name, tool.purpose, tool.package, tool.variable);
}

}  // namespace warpglass
