#include "launch/cuda_tools.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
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

// The caller may be a captured process, whose hooks must not follow into the tool.
std::vector<char*> environment_without_hooks() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LD_PRELOAD=") && !text.starts_with("LD_AUDIT=")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

bool run_to_files(std::vector<std::string> command, const Path& output, const Path& messages) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, messages.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment_without_hooks().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError("cannot run {}: {}", command[0], std::strerror(error));
  int status = 0;  // stays so in a process that reaps its children elsewhere
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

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
