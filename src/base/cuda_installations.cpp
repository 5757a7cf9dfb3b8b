#include "base/cuda_installations.h"

#include <dlfcn.h>
#include <glob.h>

#include "base/environment.h"
#include "base/text.h"

namespace warpglass {
namespace {

// Where NVIDIA's packages and Triton lie in the Python installation at `prefix`.
void add_python_packages(const Path& prefix, std::vector<Path>& folders) {
  for (const char* const package : {"nvidia/*", "triton/backends/nvidia"}) {
    glob_t found = {};
    if (glob((prefix / "lib/python3*/*-packages" / package).c_str(), 0, nullptr, &found) == 0)
      folders.insert(folders.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
  }
}

}  // namespace

std::vector<Path> cuda_installations() {
  const std::string search_path = environment_value("PATH");
  std::vector<Path> folders;
  std::vector<Path> prefixes;
  for (const std::string_view folder : split(search_path, ':')) {
    if (!folder.empty()) prefixes.push_back(Path(folder) / "..");
  }
  for (const char* const name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    const Path root = environment_value(name);
    if (root.empty()) continue;
    folders.push_back(root);
    prefixes.push_back(root);
  }
  folders.emplace_back("/usr/local/cuda");
  const Path python = environment_value("WARPGLASS_PYTHON");
  if (!python.empty()) prefixes.push_back(python.parent_path().parent_path());
  prefixes.push_back(executable_folder() / "../../.venv");  // a checkout's
  prefixes.push_back(Path(environment_value("HOME")) / ".local");
  for (const Path& prefix : prefixes) add_python_packages(prefix, folders);
  return folders;
}

void* load_cupti(const std::vector<std::string>& names, const Path& toolkit_of_build) {
  const auto load_from = [&](const Path& folder, int flags = 0) -> void* {
    for (const std::string& name : names) {
      if (void* const library = dlopen((folder / name).c_str(), RTLD_NOW | flags)) return library;
    }
    return nullptr;
  };
  if (void* const library = load_from("", RTLD_NOLOAD)) return library;
  if (void* const library = load_from("")) return library;
  std::vector<Path> installations = cuda_installations();
  installations.insert(installations.begin(), toolkit_of_build);
  if (const char* const named = std::getenv("CUDA_HOME")) installations.insert(installations.begin(), named);
  for (const Path& installation : installations) {
    for (const char* const folder : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      if (void* const library = load_from(installation / folder)) return library;
    }
  }
  return nullptr;
}

}  // namespace warpglass
