#include "cli/python_handover.h"

#include <unistd.h>

#include <cstring>

#include "base/environment.h"
#include "base/error.h"

namespace warpglass::cli {
namespace {

// As `-m warpglass`, except that no file in the working folder can stand in for a module.
constexpr const char* kRunPackage =
    "import sys; sys.path = [folder for folder in sys.path if folder]; "
    "import runpy; runpy.run_module('warpglass', run_name='__main__', alter_sys=True)";

bool offer_packages(const Path& folder) {
  if (!std::filesystem::exists(folder / "warpglass/__main__.py")) return false;
  prepend_to_search_path("PYTHONPATH", folder);
  return true;
}

}  // namespace

void hand_over_to_python(const std::vector<std::string>& arguments) {
  const Path checkout = executable_folder().parent_path().parent_path();
  std::string python = "python3";
  if (offer_packages(checkout / "python")) {
    if (std::filesystem::exists(checkout / ".venv/bin/python")) python = checkout / ".venv/bin/python";
  } else {
    offer_packages(executable_folder().parent_path());  // where `cmake --install` puts them
  }
  if (const char* const chosen = std::getenv("WARPGLASS_PYTHON")) python = chosen;
  setenv("WARPGLASS_EXECUTABLE", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);

  std::vector<const char*> words = {python.c_str(), "-c", kRunPackage};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execvp(words[0], const_cast<char* const*>(words.data()));
  throw InputError("`{}` needs Python, and {} cannot be run: {}", arguments[0], python, std::strerror(errno));
}

}  // namespace warpglass::cli
