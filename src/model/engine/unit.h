#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "model/counters.h"
#include "model/engine/inbox.h"

namespace warpglass {

// Where one thread puts the messages that units send during a window.
class alignas(64) Outlet {
 public:
  [[gnu::always_inline]] void post(UnitId to, const Message& message) {
    assert(message.time / span_ > window_);
    if (inboxes_ != nullptr) {
      const uint32_t window = message.time / span_;
      inboxes_[to].file(message, window, window_);
      due_[to] = std::min(due_[to], window);
      return;
    }
    if (batches_[to].empty()) receivers_.push_back(UnitId{to});
    batches_[to].append(message);
  }

 private:
  friend class Engine;

  Cycle span_ = 1;
  uint32_t window_ = 0;
  // A lone thread files straight into the inboxes. Others leave batches for the receivers to collect.
  Inbox* inboxes_ = nullptr;
  uint32_t* due_ = nullptr;
  std::vector<MessageBatch> batches_;
  std::vector<UnitId> receivers_;
};

// A part of the GPU that affects the others only through messages, each of which takes at least the engine's span.
class alignas(64) Unit {
 public:
  explicit Unit(UnitId id) : id_(id) {}
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  virtual ~Unit() = default;

  UnitId id() const { return id_; }
  void connect(Outlet& outlet) { outlet_ = &outlet; }

  // Does everything before `end`. Returns the time of its next action if no message comes, or kNever.
  virtual Cycle run(std::span<const Message> arrivals, Cycle end) = 0;

  // The counts up to `now`.
  virtual void add_counters(Cycle /*now*/, Counters& total) const { total += counters; }

  [[gnu::always_inline]] void send(UnitId to, Cycle arrival, Message message) const {
    message.time = arrival;
    message.source = id_;
    outlet_->post(to, message);
  }

  Counters counters;

 private:
  UnitId id_;
  Outlet* outlet_ = nullptr;
};

}  // namespace warpglass
