#include "base/leftovers.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <set>
#include <utility>

#include "base/last_act.h"

namespace warpglass {
namespace {

std::mutex leftovers_mutex;
sem_t signal_came;
std::atomic<int> ending_signal;
std::atomic<pid_t> tidy_process;
std::atomic<time_t> first_signal_at;
std::mutex last_act_mutex;
std::function<void()>* last_act;

// Never destroyed, since a signal can come while the program exits.
std::set<Path>& leftover_paths() {
  static auto* const paths = new std::set<Path>;
  return *paths;
}

[[noreturn]] void end_by(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // the first process of a container outlives the signal
}

// A handler may do too little to remove a folder, so a thread does it.
void* tidy_after_signal(void*) {
  while (sem_wait(&signal_came) != 0) {
  }
  last_act_mutex.lock();
  if (last_act != nullptr) (*last_act)();
  leftovers_mutex.lock();
  std::error_code ignored;
  for (const Path& path : leftover_paths()) std::filesystem::remove_all(path, ignored);
  end_by(ending_signal);
}

void on_signal(int signal) {
  if (signal == SIGXFSZ) return;
  if (getpid() != tidy_process) end_by(signal);  // a forked child, which has no such thread
  if (int none = 0; ending_signal.compare_exchange_strong(none, signal)) {
    first_signal_at = time(nullptr);
    sem_post(&signal_came);
  } else if (signal == SIGINT && first_signal_at != 0 && time(nullptr) > first_signal_at + 1) {
    end_by(signal);  // not at once, since `timeout` and shells pass one signal on twice
  }
  if (signal != SIGPIPE) return;
  // The write that failed would complain of a reader that has only seen enough.
  for (;;) pause();
}

// With every signal blocked, so that it takes none that another thread waits for.
bool start_tidying_thread() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread = {};
  const bool started = pthread_create(&thread, nullptr, tidy_after_signal, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) pthread_detach(thread);
  return started;
}

}  // namespace

void remove_leftovers_on_signals() {
  tidy_process = getpid();
  sem_init(&signal_came, 0, 0);
  if (!start_tidying_thread()) return;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);  // as under nohup
  }
}

LastAct::LastAct(std::function<void()> on_signal) {
  const std::lock_guard lock(last_act_mutex);
  last_act = new std::function(std::move(on_signal));
}

LastAct::~LastAct() {
  const std::lock_guard lock(last_act_mutex);
  delete std::exchange(last_act, nullptr);
}

void LastAct::finish(const std::function<void()>& instead) {
  // The handler of SIGPIPE never returns, and would keep the lock.
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
  {
    const std::lock_guard lock(last_act_mutex);
    delete std::exchange(last_act, nullptr);
    instead();
  }
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
  yield_to_ending_signal();
}

void yield_to_ending_signal() {
  while (ending_signal != 0) pause();
}

Leftovers::Leftovers() : lock_(leftovers_mutex) {}

void Leftovers::add(const Path& path) { leftover_paths().insert(path); }

void Leftovers::forget(const Path& path) { leftover_paths().erase(path); }

void Leftovers::remove(const Path& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  forget(path);
}

}  // namespace warpglass
