#include "cli/python_handover.h"

#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace warpglass::cli {

void hand_over_to_python(const std::vector<std::string>& arguments) {
  const Path checkout = executable_folder().parent_path().parent_path();
  std::string python = "python3";
  if (std::filesystem::exists(checkout / "python/warpglass/__main__.py")) {
    const char* const others = std::getenv("PYTHONPATH");
    const std::string search_path =
        (checkout / "python").string() + (others != nullptr ? std::string(":") + others : "");
    setenv("PYTHONPATH", search_path.c_str(), 1);
    if (std::filesystem::exists(checkout / ".venv/bin/python")) python = checkout / ".venv/bin/python";
  }
  if (const char* const chosen = std::getenv("WARPGLASS_PYTHON")) python = chosen;
  setenv("WARPGLASS_EXECUTABLE", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);

  std::vector<const char*> words = {python.c_str(), "-m", "warpglass"};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execvp(words[0], const_cast<char* const*>(words.data()));
  throw InputError("`{}` needs Python, and {} cannot be run: {}", arguments[0], python, std::strerror(errno));
}

}  // namespace warpglass::cli
