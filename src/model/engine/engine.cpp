#include "model/engine/engine.h"

namespace warpglass {
namespace {

// With fewer, waking the other threads costs more than it saves.
constexpr size_t kLeastUnitsInParallel = 12;

}  // namespace

Engine::Engine(std::vector<Unit*> units, Cycle span, ThreadPool& threads)
    : units_(std::move(units)),
      span_(span),
      threads_(threads),
      inboxes_(units_.size()),
      due_(units_.size()),
      senders_(units_.size()) {
  assert(threads.threads() <= kMostThreads);
  for (std::vector<Outlet>& set : outlets_) {
    set.resize(threads.threads());
    for (Outlet& outlet : set) {
      outlet.span_ = span;
      outlet.due_ = due_.data();
      if (threads.threads() == 1) {
        outlet.inboxes_ = inboxes_.data();
      } else {
        outlet.batches_.resize(units_.size());
      }
    }
  }
}

bool Engine::run_until(Cycle limit) {
  for (const Window end = limit / span_; window_ < end;) {
    run_window();
    window_ = *std::min_element(due_.begin(), due_.end());
  }
  return window_ != kNever;
}

void Engine::wake(UnitId id, Cycle time) {
  due_[id] = std::min(due_[id], time / span_);
  window_ = std::min(window_, due_[id]);
}

bool Engine::rests_but_for(UnitId id) const {
  const bool has_mail = senders_[id] != 0 || inboxes_[id].next_window(window_ - 1) != kNever;
  return !has_mail &&
         std::ranges::all_of(units_, [&](const Unit* unit) { return unit->id() == id || due_[unit->id()] == kNever; });
}

void Engine::run_window() {
  active_.clear();
  for (Unit* unit : units_) {
    if (due_[unit->id()] == window_) active_.push_back(unit);
  }
  if (active_.size() < kLeastUnitsInParallel) {
    for (Unit* unit : active_) run_unit(*unit, 0);
  } else {
    threads_.for_each(active_.size(), [&](size_t index, int thread) { run_unit(*active_[index], thread); });
  }
  for (int thread = 0; thread < threads_.threads(); ++thread) {
    std::vector<UnitId>& receivers = outlets_[filling_][thread].receivers_;
    for (const UnitId id : receivers) {
      senders_[id] |= uint64_t{1} << thread;
      due_[id] = window_ + 1;
    }
    receivers.clear();
  }
  filling_ ^= 1;
}

void Engine::collect_batches(UnitId id, const Outlet& clock) {
  for_each_bit(senders_[id], [&](int thread) {
    MessageBatch& batch = outlets_[filling_ ^ 1][thread].batches_[id];
    for (const Message& message : batch.messages()) inboxes_[id].file(message, clock.window_of(message.time), window_);
    batch.clear();
  });
  senders_[id] = 0;
}

void Engine::run_unit(Unit& unit, int thread) {
  const UnitId id = unit.id();
  Outlet& outlet = outlets_[filling_][thread];
  outlet.window_ = window_;
  if (senders_[id] != 0) collect_batches(id, outlet);
  unit.connect(outlet);
  const Cycle next = unit.run(inboxes_[id].take(window_, span_), (window_ + 1) * span_);
  due_[id] = std::min(next == kNever ? kNever : next / span_, inboxes_[id].next_window(window_));
}

}  // namespace warpglass
