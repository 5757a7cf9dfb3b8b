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
    assert(message.time / lookahead_ > window_);
    const Seat seat = seats_[to];
    Message addressed = message;
    addressed.time |= Cycle{seat.place} << kReceiverShift;
    if (inboxes_ != nullptr) return inboxes_[seat.share].file(addressed, window_of(message.time), window_);
    first_arrival_ = std::min(first_arrival_, message.time);
    batches_[seat.share].append(addressed);
  }

 private:
  friend class Engine;

  // A unit's number among the engine's, the share that it lies in, and its place there.
  struct Seat {
    uint16_t number;
    uint16_t share;
    uint32_t place;
  };

  // A multiplication is quicker than a division, and exact for any time that a message can have.
  Window window_of(Cycle time) const { return static_cast<__uint128_t>(time + 1) * reciprocal_ >> 64; }

  void begin_turn(uint64_t turn, Window window) {
    turn_ = turn;
    window_ = window;
    first_arrival_ = first_due_ = kNever;
    units_run_ = 0;
    for (MessageBatch& batch : batches_) batch.clear();
  }

  uint32_t lookahead_ = 1;
  uint64_t reciprocal_ = UINT64_MAX;  // of that
  Window window_ = 0;
  const Seat* seats_ = nullptr;
  // A thread that runs alone files straight into the inboxes. Others leave a batch for each share.
  Inbox* inboxes_ = nullptr;
  std::vector<MessageBatch> batches_;
  // What the thread did in its last turn.
  uint64_t turn_ = 0;
  Cycle first_arrival_ = kNever;
  Window first_due_ = kNever;
  size_t units_run_ = 0;
};

// A part of the GPU that affects the others only through messages, each of which takes at least the engine's lookahead.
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

  // Two steps toward having what run() reads in the host's cache, taken while the units before this one run. The engine
  // takes both or neither.
  virtual void begin_prefetch(std::span<const Message> /*arrivals*/, Cycle /*end*/) {}
  virtual void finish_prefetch(std::span<const Message> /*arrivals*/, Cycle /*end*/) {}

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

  // Frees the queues and tables that are empty, which would stay as large as any launch has needed them.
  virtual void trim() {}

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
