#include "capture/launcher.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass {
namespace {

volatile std::sig_atomic_t running_child = 0;

// We stay, to say what was captured. A terminal's signal has reached the command already.
void pass_signal_on(int signal, siginfo_t* details, void*) {
  if (details->si_code != SI_KERNEL && running_child != 0) kill(running_child, signal);
}

// Returns what was done on that signal before.
struct sigaction outlive(int signal) {
  struct sigaction action = {};
  struct sigaction before = {};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_SIGINFO;
  sigaction(signal, &action, &before);
  return before;
}

// Returns the wait status, or minus the reason why the command could not start.
int run_and_wait(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  std::fflush(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ)) return -error;
  running_child = child;
  const struct sigaction on_interrupt = outlive(SIGINT);
  const struct sigaction on_terminate = outlive(SIGTERM);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  sigaction(SIGINT, &on_interrupt, nullptr);
  sigaction(SIGTERM, &on_terminate, nullptr);
  running_child = 0;
  return status;
}

// Makes torch_hook importable. With layers to find or operators to name, Python also runs its start-up module.
void offer_torch_hook(const CaptureSettings& settings) {
  const bool hooks_layers = !settings.layers.empty();
  const Path above = executable_folder().parent_path();
  for (const Path& folder : {above.parent_path() / "python", above, above.parent_path()}) {
    if (!std::filesystem::exists(folder / "torch_hook/__init__.py")) continue;
    prepend_to_search_path("PYTHONPATH", folder);
    if (hooks_layers || settings.names_operators) prepend_to_search_path("PYTHONPATH", folder / "torch_hook/startup");
    return;
  }
  if (hooks_layers) throw InputError("--layer needs the package torch_hook, which is not beside this program");
}

}  // namespace

Path find_capture_library() {
  Path library = executable_folder() / "libwarpglass-capture.so";
  if (!std::filesystem::exists(library)) {
    throw InputError("{} is missing; it is built only where there is a CUDA toolkit, 12.8 or later, with CUPTI",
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
  offer_torch_hook(settings);

  const int status = run_and_wait(command);
  if (status < 0) throw InputError("cannot run '{}': {}", printable(command[0]), std::strerror(-status));
  if (status == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return fmt::format("The command was ended by a signal: {}.", strsignal(WTERMSIG(status)));
  return fmt::format("The command failed with exit status {}.", WEXITSTATUS(status));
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
  if (run_and_wait({"dot", "-Tsvg", "-o", scratch.path() / "graph.svg", file}) != 0) return false;
  write_file(Path(file).replace_extension(".svg"), read_file(scratch.path() / "graph.svg"));
  return true;
}

}  // namespace warpglass
