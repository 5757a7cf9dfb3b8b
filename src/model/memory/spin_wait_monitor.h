#pragma once

#include <map>
#include <string>

#include "model/engine/unit.h"
#include "model/machine.h"
#include "trace/events.h"

namespace warpglass {

// Decides how long a polling loop lasts. It stands where L2 does, counts the stores to each awaited word, and
// answers a poll at the first turn of its loop that would have found the store.
class SpinWaitMonitor : public Unit {
 public:
  explicit SpinWaitMonitor(const Machine& machine) : Unit(machine.spin_wait_monitor()), machine_(machine) {}

  // From an SM to the home of an average line.
  static Cycle distance(const Machine& machine);

  // It is answered with stores_arrived. The count of stores travels in two halves.
  static Message poll(const StoreWait& wait, MessageTag tag) {
    return {.address = carrying(wait.word),
            .tag = tag,
            .origin = static_cast<UnitId>(wait.stores >> 16),
            .amount = static_cast<uint16_t>(wait.stores),
            .kind = MessageKind::await_stores};
  }

  Cycle run(std::span<const Message> arrivals, Cycle end) override;
  void close_account(NodeId node, NodeId oldest_open) override;

  // One line for each word that is still awaited.
  std::string describe_waits() const;

 private:
  struct Word {
    uint64_t stores = 0;
    std::multimap<uint64_t, Message> polls;  // by the stores that they need
  };

  const Machine& machine_;
  std::map<std::pair<NodeId, Address>, Word> words_;  // each launch counts from its own start
};

using StoreBoard = SpinWaitMonitor;  // its name in version 0.1

}  // namespace warpglass
