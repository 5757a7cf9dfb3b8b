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
      const Window window = window_of(message.time);
      inboxes_[to].file(message, window, window_);
      due_[to] = std::min(due_[to], window);
      return;
    }
    if (batches_[to].empty()) receivers_.push_back(UnitId{to});
    batches_[to].append(message);
  }

 private:
  friend class Engine;

  // No message is 2^32 cycles on its way, and a division of 32 bits is the quicker.
  Window window_of(Cycle time) const { return window_ + static_cast<uint32_t>(time - window_ * span_) / span_; }

  uint32_t span_ = 1;
  Window window_ = 0;
  // A lone thread files straight into the inboxes. Others leave batches for the receivers to collect.
  Inbox* inboxes_ = nullptr;
  Window* due_ = nullptr;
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

  // What it counts and sends from now on belongs to this node. Counting costs nothing extra: only a change of node
  // settles the accounts.
  [[gnu::always_inline]] void charge(NodeId node) {
    if (node != node_) [[unlikely]]
      change_account(node);
  }
  NodeId charged_node() const { return node_; }
  // One node's share of add_counters().
  virtual void add_counters_of(NodeId node, Cycle now, Counters& total) const;
  // Forgets the node, and what stragglers have added for nodes before the oldest that is still open.
  virtual void close_account(NodeId node, NodeId oldest_open);

  [[gnu::always_inline]] void send(UnitId to, Cycle arrival, Message message) const {
    message.time = arrival;
    message.source = id_;
    message.node = node_;
    outlet_->post(to, message);
  }

  virtual void keep(StateArchive& archive);

 protected:
  virtual void account_changed() {}

 private:
  void change_account(NodeId node);

  UnitId id_;
  NodeId node_ = kNoNode;
  Outlet* outlet_ = nullptr;

 public:
  Counters counters;

 private:
  Counters settled_;  // the counts at the last change of account
  std::vector<std::pair<NodeId, Counters>> accounts_;
};

// Charges another node for a moment, where the work of one sets off another's.
class ChargeScope {
 public:
  ChargeScope(Unit& unit, NodeId node) : unit_(unit), outer_(unit.charged_node()) { unit.charge(node); }
  ChargeScope(const ChargeScope&) = delete;
  ChargeScope& operator=(const ChargeScope&) = delete;
  ~ChargeScope() { unit_.charge(outer_); }

 private:
  Unit& unit_;
  NodeId outer_;
};

}  // namespace warpglass
