#include "model/engine/engine.h"

#include <utility>

#include "base/untaken_indices.h"

namespace warpglass {
namespace {

// With fewer, waking the other threads costs more than it saves.
constexpr size_t kLeastUnitsInParallel = 12;
// What two threads write is kept this far apart.
constexpr size_t kHostLineBytes = 64;

}  // namespace

// The units that one thread delivers mail to, and runs unless another is idle.
struct Engine::Share {
  UntakenIndices untaken;  // of `active`
  size_t first_seat = 0;
  size_t end_seat = 0;
  std::vector<uint16_t> active;  // the seats that are due in this window
};

Engine::Engine(std::vector<Unit*> units, Cycle lookahead, ThreadPool& threads)
    : lookahead_(lookahead),
      threads_(threads),
      seats_(units.size()),
      inboxes_(units.size()),
      shares_(std::make_unique<Share[]>(threads.threads())) {
  assert(threads.threads() <= kMostThreads);
  const size_t shares = threads.threads();
  for (size_t share = 0; share < shares; ++share) {
    if (share != 0) seated_.resize(seated_.size() + kHostLineBytes / sizeof(Window));
    shares_[share].first_seat = seated_.size();
    const size_t first = units.size() * share / shares;
    const auto own = std::span(units).subspan(first, units.size() * (share + 1) / shares - first);
    // Units of one kind then run in a row, and their messages are nearly in order.
    std::ranges::sort(own, {}, &Unit::id);
    for (Unit* const unit : own) {
      seats_[unit->id()] = {static_cast<uint16_t>(seated_.size()), static_cast<uint16_t>(share)};
      seated_.push_back(unit);
    }
    shares_[share].end_seat = seated_.size();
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
  if (has_batches_ || inboxes_[id].next_window(window_ - 1) != kNever) return false;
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
  outlet.window_ = window_;
  outlet.seats_ = seats_.data();
  outlet.inboxes_ = inboxes_.data();
  outlet.due_ = due_.data();
  return outlet;
}

// A busy window is likely to follow a busy one, and finding out would mean reading what every thread has written.
void Engine::run_window() {
  if (was_busy_) return run_in_parallel();
  if (std::exchange(has_batches_, false)) {
    for (int share = 0; share < threads_.threads(); ++share) deliver(share, turn_);
  }
  active_.clear();
  for (size_t seat = 0; seat < due_.size(); ++seat) {
    if (due_[seat] == window_) active_.push_back(seat);
  }
  if (threads_.threads() > 1 && active_.size() >= kLeastUnitsInParallel) return run_in_parallel();
  Outlet outlet = filing_outlet();
  for (size_t turn = 0; turn < active_.size(); ++turn) {
    if (turn + 1 < active_.size()) inboxes_[seated_[active_[turn + 1]]->id()].prefetch(window_);
    if (turn + 2 < active_.size()) prefetch_on_host<true>(seated_[active_[turn + 2]]);
    run_unit(active_[turn], outlet);
  }
  window_ = *std::ranges::min_element(due_);
}

void Engine::run_in_parallel() {
  ++turn_;
  threads_.for_each(threads_.threads(), [&](size_t share, int thread) {
    Outlet& outlet = outlets_[turn_ % 2][thread];
    if (outlet.turn_ != turn_) outlet.begin_turn(turn_, window_);
    if (has_batches_) deliver(share, turn_ - 1);
    offer_due_units(shares_[share], outlet);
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
  Outlet outlet = filing_outlet();
  for (const std::span<const Message>& batch : std::span(batches).first(count)) {
    for (Message message : batch) {
      const UnitId to = message.time >> Outlet::kReceiverShift;
      message.time &= (Cycle{1} << Outlet::kReceiverShift) - 1;
      outlet.file(to, message);
    }
  }
}

// A unit with far more mail than the others goes first, so that no thread is left with it at the end.
void Engine::offer_due_units(Share& share, Outlet& outlet) {
  share.active.clear();
  uint32_t most_mail = 0;
  for (size_t seat = share.first_seat; seat < share.end_seat; ++seat) {
    if (due_[seat] != window_) {
      outlet.first_due_ = std::min(outlet.first_due_, due_[seat]);
      continue;
    }
    share.active.push_back(seat);
    if (const uint32_t mail = inboxes_[seated_[seat]->id()].count_in(window_); mail > 2 * most_mail) {
      most_mail = mail;
      std::swap(share.active.front(), share.active.back());
    }
  }
  outlet.units_run_ += share.active.size();
  share.untaken.offer(0, share.active.size());
}

void Engine::run_offered_units(size_t own_share, Outlet& outlet) {
  const size_t shares = threads_.threads();
  for (size_t step = 0; step < shares; ++step) {
    Share& share = shares_[(own_share + step) % shares];
    while (const std::optional<uint32_t> index = share.untaken.take(step == 0)) {
      const uint16_t seat = share.active[*index];
      try {
        run_unit(seat, outlet);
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

void Engine::run_unit(size_t seat, Outlet& outlet) {
  Unit& unit = *seated_[seat];
  Inbox& inbox = inboxes_[unit.id()];
  unit.connect(outlet);
  const Cycle next = unit.run(inbox.take(window_, lookahead_), (window_ + 1) * lookahead_);
  due_[seat] = std::min(next == kNever ? kNever : next / lookahead_, inbox.next_window(window_));
}

}  // namespace warpglass
