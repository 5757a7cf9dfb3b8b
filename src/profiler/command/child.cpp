#include "profiler/command/child.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "profiler/support/messages.h"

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

[[noreturn]] void become_command(int gate, const std::vector<std::string>& command, const Child::Variables& variables) {
  char released = 0;
  if (read(gate, &released, 1) != 1) _exit(2);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> words(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) words[index] = const_cast<char*>(command[index].c_str());
  execvp(words[0], words.data());
  warn(fmt::format("cannot run '{}': {}", command[0], std::strerror(errno)));
  _exit(2);
}

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE})
    sigaddset(&signals, signal);
  return signals;
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const Variables& variables) {
  require_runnable(command.at(0));
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0 || (pid_ = fork()) < 0) throw InputError("cannot fork: {}", std::strerror(errno));
  if (pid_ == 0) {
    close(ends[1]);
    become_command(ends[0], command, variables);
  }
  close(ends[0]);
  gate_ = ends[1];
  // Threads that CUDA starts later inherit the mask, so these signals wait for run().
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

Child::~Child() {
  close(gate_);
  waitpid(pid_, nullptr, WNOHANG);
}

int Child::run() {
  [[maybe_unused]] const ssize_t released = write(gate_, "!", 1);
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
