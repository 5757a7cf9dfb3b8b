#include "capture/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <optional>

namespace warpglass {
namespace {

constexpr int kWatchedSignals[] = {SIGINT, SIGTERM, SIGHUP};
constexpr itimerspec kGrace = {.it_value = {.tv_sec = 3}};

std::atomic<int> interrupting_signal = 0;
std::atomic<int> open_watches = 0;
struct sigaction programs_actions[NSIG];

// Some work has no point at which to stop. What is saved is whole at any moment.
void end_if_still_watching(sigval) {
  if (open_watches == 0) return;
  std::fputs("warpglass: interrupted in work that cannot stop; ending the program\n", stderr);
  std::signal(interrupting_signal, SIG_DFL);
  kill(getpid(), interrupting_signal);
  sleep(1);
  _exit(128 + interrupting_signal);  // the first process of a container outlives the signal
}

// Made before any handler is installed, since a handler may only start it.
const std::optional<timer_t>& grace_timer() {
  static const auto made = []() -> std::optional<timer_t> {
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD;
    event.sigev_notify_function = end_if_still_watching;
    timer_t timer = {};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return std::nullopt;
    return timer;
  }();
  return made;
}

void note_and_pass_on(int signal, siginfo_t* details, void* context) {
  const std::optional<timer_t>& timer = grace_timer();
  if (interrupting_signal.exchange(signal) == 0 && timer) timer_settime(*timer, 0, &kGrace, nullptr);
  const struct sigaction& programs = programs_actions[signal];
  if ((programs.sa_flags & SA_SIGINFO) != 0) return programs.sa_sigaction(signal, details, context);
  programs.sa_handler(signal);
}

struct sigaction action_for(int signal) {
  struct sigaction action = {};
  sigaction(signal, nullptr, &action);
  return action;
}

}  // namespace

InterruptionWatch::InterruptionWatch() {
  if (open_watches++ != 0) return;
  for (const int signal : kWatchedSignals) {
    struct sigaction action = action_for(signal);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_sigaction == note_and_pass_on)
      continue;
    grace_timer();
    programs_actions[signal] = action;
    action.sa_sigaction = note_and_pass_on;
    action.sa_flags |= SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
}

InterruptionWatch::~InterruptionWatch() {
  if (--open_watches != 0) return;
  for (const int signal : kWatchedSignals) {
    // The program may have chosen another handler meanwhile.
    if (action_for(signal).sa_sigaction == note_and_pass_on) sigaction(signal, &programs_actions[signal], nullptr);
  }
}

bool is_interrupted() { return interrupting_signal != 0; }

}  // namespace warpglass
