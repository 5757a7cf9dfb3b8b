#include "model/engine/engine.h"

#include <utility>

#include "base/untaken_indices.h"

namespace warpglass {
namespace {

// With fewer, waking the other threads costs more than it saves.
constexpr size_t kLeastUnitsInParallel = 12;

}  // namespace

// A unit that is due in this window, and its mail.
struct Engine::Task {
  Unit* unit;
  const Message* first;
  uint32_t count;
  uint32_t seat;

  std::span<const Message> arrivals() const { return {first, count}; }
};

// The units that one thread delivers mail to, and runs unless another is idle.
struct Engine::Share {
  UntakenIndices untaken;  // of `tasks`
  size_t first_seat = 0;
  size_t end_seat = 0;
  std::vector<Task> tasks;
  size_t task_count = 0;
};

Engine::Engine(std::vector<Unit*> units, Cycle lookahead, ThreadPool& threads)
    : lookahead_(lookahead),
      threads_(threads),
      seats_(units.size()),
      shares_(std::make_unique<Share[]>(threads.threads())) {
  assert(threads.threads() <= kMostThreads);
  const size_t shares = threads.threads();
  for (size_t share = 0; share < shares; ++share) {
    if (share != 0) seated_.resize(seated_.size() + kHostLineBytes / sizeof(Window));
    shares_[share].first_seat = seated_.size();
    const size_t first = units.size() * share / shares;
    const auto own = std::span(units).subspan(first, units.size() * (share + 1) / shares - first);
    // Units of one kind then run in a row.
    std::ranges::sort(own, {}, &Unit::id);
    for (Unit* const unit : own) {
      seats_[unit->id()] = {static_cast<uint16_t>(seated_.size()), static_cast<uint16_t>(share),
                            static_cast<uint32_t>(seated_.size() - shares_[share].first_seat)};
      seated_.push_back(unit);
    }
    shares_[share].end_seat = seated_.size();
    shares_[share].tasks.resize(own.size());
    inboxes_.emplace_back(units.size(), own.size());
  }
  due_.assign(seated_.size(), kNever);
  for (const Outlet::Seat& seat : seats_) due_[seat.number] = 0;

  for (std::vector<Outlet>& set : outlets_) {
    set.resize(shares);
    for (Outlet& outlet : set) {
      outlet.lookahead_ = lookahead;
      outlet.seats_ = seats_.data();
      outlet.batches_.resize(shares + kHostLineBytes / sizeof(MessageBatch));
    }
  }
}

Engine::~Engine() = default;

bool Engine::run_until(Cycle limit) {
  for (const Window end = limit / lookahead_; window_ < end;) run_window();
  return window_ != kNever;
}

void Engine::wake(UnitId id, Cycle time) {
  Window& due = due_[seats_[id].number];
  due = std::min(due, time / lookahead_);
  window_ = std::min(window_, due);
}

bool Engine::rests_but_for(UnitId id) const {
  if (has_batches_ || !std::ranges::all_of(inboxes_, &Inbox::empty)) return false;
  return std::ranges::all_of(
      seats_, [&](const Outlet::Seat& seat) { return &seat == &seats_[id] || due_[seat.number] == kNever; });
}

void Engine::trim() {
  for (const Outlet::Seat& seat : seats_) seated_[seat.number]->trim();
  for (Inbox& inbox : inboxes_) inbox.trim();
}

Outlet Engine::filing_outlet() {
  Outlet outlet;
  outlet.lookahead_ = lookahead_;
  outlet.reciprocal_ = UINT64_MAX / lookahead_;
  outlet.window_ = window_;
  outlet.seats_ = seats_.data();
  outlet.inboxes_ = inboxes_.data();
  return outlet;
}

// A busy window is likely to follow a busy one, and finding out would mean reading what every thread has written.
void Engine::run_window() {
  if (was_busy_) return run_in_parallel();
  if (std::exchange(has_batches_, false)) {
    for (int share = 0; share < threads_.threads(); ++share) deliver(share, turn_);
  }
  run_alone();
}

// Returns the next window in which the share's other units, or its other messages, are due.
Window Engine::list_due_units(size_t index) {
  Share& share = shares_[index];
  Inbox& inbox = inboxes_[index];
  const Message* const mail = inbox.take(window_, lookahead_).data();
  const std::span<const Inbox::Delivery> deliveries = inbox.deliveries();
  for (const Inbox::Delivery& delivery : deliveries) due_[share.first_seat + delivery.receiver] = window_;
  Window next = inbox.next_window(window_);
  const Window window = window_;
  size_t count = 0;
  Task* const tasks = share.tasks.data();
  for (uint32_t seat = share.first_seat, end = share.end_seat; seat < end; ++seat) {
    const bool is_due = due_[seat] == window;
    tasks[count].seat = seat;
    count += is_due ? 1 : 0;
    next = std::min(next, due_[seat] | -Window{is_due});
  }
  size_t delivered = 0;
  for (Task& task : std::span(tasks, count)) {
    task = {seated_[task.seat], nullptr, 0, task.seat};
    if (delivered == deliveries.size() || share.first_seat + deliveries[delivered].receiver != task.seat) continue;
    task.first = mail + deliveries[delivered].first;
    task.count = deliveries[delivered].end - deliveries[delivered].first;
    ++delivered;
  }
  share.task_count = count;
  return next;
}

void Engine::run_alone() {
  const size_t shares = threads_.threads();
  const Cycle end = (window_ + 1) * lookahead_;
  Outlet outlet = filing_outlet();
  Window next = kNever;
  size_t units_run = 0;
  for (size_t share = 0; share < shares; ++share) {
    next = std::min(next, list_due_units(share));
    const std::span<const Task> tasks(shares_[share].tasks.data(), shares_[share].task_count);
    for (size_t turn = 0; turn < tasks.size() + 2; ++turn) {
      if (turn + 1 < tasks.size()) prefetch_on_host<true>(tasks[turn + 1].unit);
      if (turn < tasks.size()) tasks[turn].unit->begin_prefetch(tasks[turn].arrivals(), end);
      if (turn - 1 < tasks.size()) tasks[turn - 1].unit->finish_prefetch(tasks[turn - 1].arrivals(), end);
      if (turn < 2) continue;
      run_unit(tasks[turn - 2], outlet);
      next = std::min(next, due_[tasks[turn - 2].seat]);
    }
    units_run += tasks.size();
  }
  for (const Inbox& inbox : inboxes_) next = std::min(next, inbox.next_window(window_));
  was_busy_ = shares > 1 && units_run >= kLeastUnitsInParallel;
  window_ = next;
}

void Engine::run_in_parallel() {
  ++turn_;
  threads_.for_each(threads_.threads(), [&](size_t share, int thread) {
    Outlet& outlet = outlets_[turn_ % 2][thread];
    if (outlet.turn_ != turn_) outlet.begin_turn(turn_, window_);
    if (has_batches_) deliver(share, turn_ - 1);
    offer_due_units(share, outlet);
    run_offered_units(share, outlet);
  });
  Window next = kNever;
  size_t units_run = 0;
  has_batches_ = false;
  for (const Outlet& outlet : outlets_[turn_ % 2]) {
    if (outlet.turn_ != turn_) continue;
    units_run += outlet.units_run_;
    has_batches_ |= outlet.first_arrival_ != kNever;
    next = std::min(
        {next, outlet.first_due_, outlet.first_arrival_ == kNever ? kNever : outlet.first_arrival_ / lookahead_});
  }
  was_busy_ = units_run >= kLeastUnitsInParallel;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  window_ = next;
}

// The batches lie in other cores' caches. Their misses overlap if they are started together.
void Engine::deliver(size_t share, uint64_t turn) {
  std::array<std::span<const Message>, kMostThreads> batches;
  size_t count = 0;
  for (const Outlet& outlet : outlets_[turn % 2]) {
    if (outlet.turn_ == turn) batches[count++] = outlet.batches_[share].messages();
  }
  for (const std::span<const Message>& batch : std::span(batches).first(count)) {
    for (size_t i = 0; i < std::min<size_t>(batch.size(), 32); i += 2) prefetch_on_host(&batch[i]);
  }
  const Outlet outlet = filing_outlet();
  for (const std::span<const Message>& batch : std::span(batches).first(count)) {
    for (const Message& message : batch)
      inboxes_[share].file(message, outlet.window_of(message.time & kTimeMask), window_);
  }
}

// A unit with far more mail than the others goes first, so that no thread is left with it at the end.
void Engine::offer_due_units(size_t index, Outlet& outlet) {
  outlet.first_due_ = std::min(outlet.first_due_, list_due_units(index));
  Share& share = shares_[index];
  for (Task& task : std::span(share.tasks.data(), share.task_count)) {
    if (task.count > 2 * share.tasks.front().count) std::swap(share.tasks.front(), task);
  }
  outlet.units_run_ += share.task_count;
  share.untaken.offer(0, share.task_count);
}

void Engine::run_offered_units(size_t own_share, Outlet& outlet) {
  const size_t shares = threads_.threads();
  for (size_t step = 0; step < shares; ++step) {
    Share& share = shares_[(own_share + step) % shares];
    while (const std::optional<uint32_t> index = share.untaken.take(step == 0)) {
      const Task& task = share.tasks[*index];
      const size_t seat = task.seat;
      try {
        run_unit(task, outlet);
      } catch (...) {
        const std::lock_guard lock(failure_mutex_);
        if (!failure_ || seat < failed_seat_) {
          failure_ = std::current_exception();
          failed_seat_ = seat;
        }
      }
      outlet.first_due_ = std::min(outlet.first_due_, due_[seat]);
    }
  }
}

void Engine::run_unit(const Task& task, Outlet& outlet) {
  task.unit->connect(outlet);
  const Cycle next = task.unit->run(task.arrivals(), (window_ + 1) * lookahead_);
  due_[task.seat] = next == kNever ? kNever : next / lookahead_;
}

}  // namespace warpglass
