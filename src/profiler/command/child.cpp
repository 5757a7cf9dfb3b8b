#include "profiler/command/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass::profiler {
namespace {

// Asked before anything is written, so that a typing error does not replace the last profile.
void require_runnable(const std::string& program) {
  if (program.find('/') != std::string::npos) {
    if (is_executable_file(program)) return;
  } else {
    const char* const search_path = std::getenv("PATH");
    for (const std::string_view folder : split(search_path != nullptr ? search_path : "/usr/bin:/bin", ':')) {
      if (is_executable_file(Path(folder) / program)) return;
    }
  }
  throw InputError("cannot run '{}': no such executable", printable(program));
}

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaddset(&signals, signal);
  return signals;
}

}  // namespace

Child::Child(Invocation command) : command_(std::move(command)) {
  require_runnable(command_.words.at(0));
  // Threads that CUDA starts later inherit the mask, so these signals stay for wait().
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

Child::~Child() {
  // It still runs only if a probe has failed.
  if (pid_ != 0 && waitpid(pid_, nullptr, WNOHANG) == 0) kill(pid_, SIGTERM);
}

pid_t Child::start() {
  pid_ = start_process(command_);
  // A terminal's signals during the set-up came too early to reach the command.
  sigset_t early = watched_signals();
  sigdelset(&early, SIGCHLD);
  sigdelset(&early, SIGPIPE);
  const timespec at_once = {};
  for (int signal = 0; (signal = sigtimedwait(&early, nullptr, &at_once)) > 0;) kill(pid_, signal);
  return pid_;
}

int Child::wait() {
  const sigset_t signals = watched_signals();
  for (;;) {
    siginfo_t end = {};
    if (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) != 0) throw InputError("the command has vanished");
    if (end.si_pid != 0) return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
    siginfo_t caught = {};
    const int signal = sigwaitinfo(&signals, &caught);
    // The terminal's signals have reached the command already.
    if (signal > 0 && signal != SIGCHLD && signal != SIGPIPE && caught.si_code != SI_KERNEL) kill(pid_, signal);
  }
}

}  // namespace warpglass::profiler
