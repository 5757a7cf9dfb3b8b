#include "capture/child_process.h"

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

int run_program(const std::vector<std::string>& command) {
  const int status = run_and_wait(command);
  if (status < 0) throw InputError("cannot run '{}': {}", printable(command[0]), std::strerror(-status));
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
