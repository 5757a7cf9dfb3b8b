#include "capture/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/environment.h"
#include "base/error.h"
#include "base/subprocess.h"

namespace warpglass {
namespace {

volatile std::sig_atomic_t running_child = 0;

// We stay, to say what it did. A terminal's signal has reached the command already.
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

}  // namespace

int run_program(const std::vector<std::string>& command) {
  std::fflush(nullptr);
  const pid_t child = start_process({command});
  running_child = child;
  const struct sigaction on_interrupt = outlive(SIGINT);
  const struct sigaction on_terminate = outlive(SIGTERM);
  const int status = wait_for_process(child);
  sigaction(SIGINT, &on_interrupt, nullptr);
  sigaction(SIGTERM, &on_terminate, nullptr);
  running_child = 0;
  return status;
}

std::optional<std::string> describe_failure(int wait_status) {
  if (wait_status == 0) return std::nullopt;
  if (WIFSIGNALED(wait_status))
    return fmt::format("The command was ended by a signal: {}.", strsignal(WTERMSIG(wait_status)));
  return fmt::format("The command failed with exit status {}.", WEXITSTATUS(wait_status));
}

bool offer_python_hooks(bool at_start_up) {
  const Path above = executable_folder().parent_path();
  for (const Path& folder : {above.parent_path() / "python", above, above.parent_path()}) {
    if (!std::filesystem::exists(folder / "torch_hook/__init__.py")) continue;
    prepend_to_search_path("PYTHONPATH", folder);
    if (at_start_up) prepend_to_search_path("PYTHONPATH", folder / "torch_hook/startup");
    return true;
  }
  return false;
}

}  // namespace warpglass
