#include "inject/capture/program_place.h"

#include <pthread.h>

#include <atomic>

#include "capture/settings.h"
#include "capture/torch_labels.h"

namespace warpglass::inject {
namespace {

std::atomic<bool> operator_ranges_claimed = false;

// Freed when idle, and not with the thread's objects: exit handlers run after those, and may run operators.
thread_local TorchLabels* thread_labels = nullptr;

template <class Change>
void change_labels(const Change& change) {
  if (thread_labels == nullptr) thread_labels = new TorchLabels;
  change(*thread_labels);
  if (thread_labels->is_idle()) delete std::exchange(thread_labels, nullptr);
}

ForwardModules& forward_modules() {
  static ForwardModules* modules = [] {
    // A data loader forks while other threads run operators, and one of those may hold the lock.
    pthread_atfork(nullptr, nullptr, [] { modules = new ForwardModules; });
    return new ForwardModules;
  }();
  return *modules;
}

}  // namespace

Marks& program_marks() {
  static Marks& marks = *new Marks([] {
    try {
      return settings_from_environment().starts_on.value_or(true);
    } catch (const std::exception&) {
      return false;  // reported when CUDA starts
    }
  }());
  return marks;
}

void push_torch_operator(std::string range) {
  change_labels([&](TorchLabels& labels) { labels.push_operator(std::move(range), forward_modules()); });
}

void pop_torch_operator() {
  change_labels([](TorchLabels& labels) { labels.pop_operator(); });
}

std::vector<Mark> torch_marks() { return thread_labels != nullptr ? thread_labels->marks() : std::vector<Mark>(); }

bool operator_ranges_are_claimed() { return operator_ranges_claimed; }

Scope current_scope() {
  Scope scope = program_marks().scope();
  for (Mark& mark : torch_marks()) scope.marks.push_back(std::move(mark));
  return scope;
}

// For warpglass_labels.py.
#pragma GCC visibility push(default)
extern "C" {

void warpglass_claim_operator_ranges(int claimed) { operator_ranges_claimed = claimed != 0; }

// The module is this thread's; an empty name is none.
void warpglass_set_module(const char* name) {
  change_labels([&](TorchLabels& labels) { labels.set_module(name != nullptr ? name : ""); });
}
}
#pragma GCC visibility pop

}  // namespace warpglass::inject
