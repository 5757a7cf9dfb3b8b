#include "cli/python_handover.h"

#include "base/environment.h"
#include "cli/command_list.h"

namespace warpglass::cli {
namespace {

// As `-m warpglass`, except that no file in the working folder can stand in for a module.
constexpr const char* kRunPackage =
    "import sys; sys.path = [folder for folder in sys.path if folder]; "
    "import runpy; runpy.run_module('warpglass', run_name='__main__', alter_sys=True)";

bool offer_packages(const Path& folder, Invocation& python) {
  if (!std::filesystem::exists(folder / "warpglass/__main__.py")) return false;
  const std::string others = environment_value("PYTHONPATH");
  python.variables["PYTHONPATH"] = folder.string() + (others.empty() ? "" : ':' + others);
  return true;
}

}  // namespace

Invocation in_python(const std::vector<std::string>& arguments) {
  Path simulator = std::filesystem::read_symlink("/proc/self/exe");
  if (simulator.filename() == kCompanionName) simulator.replace_filename("warpglass");
  Invocation python = {{"python3", "-c", kRunPackage}, {{"WARPGLASS_EXECUTABLE", simulator}}};
  python.words.insert(python.words.end(), arguments.begin(), arguments.end());
  const Path checkout = executable_folder().parent_path().parent_path();
  if (offer_packages(checkout / "python", python)) {
    if (std::filesystem::exists(checkout / ".venv/bin/python")) python.words[0] = checkout / ".venv/bin/python";
  } else {
    offer_packages(executable_folder().parent_path(), python);  // where `cmake --install` puts them
  }
  if (const char* const chosen = std::getenv("WARPGLASS_PYTHON")) python.words[0] = chosen;
  return python;
}

}  // namespace warpglass::cli
