#include "launch/cuda_tools.h"

#include <vector>

#include "base/cuda_installations.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

std::vector<Path> candidates_for(const std::string& tool) {
  const std::string search_path = environment_value("PATH");
  std::vector<Path> candidates;
  for (const std::string_view folder : split(search_path, ':')) {
    if (!folder.empty()) candidates.push_back(Path(folder) / tool);
  }
  for (const Path& installation : cuda_installations()) candidates.push_back(installation / "bin" / tool);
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
