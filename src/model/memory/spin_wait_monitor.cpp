#include "model/memory/spin_wait_monitor.h"

namespace warpglass {

Cycle SpinWaitMonitor::distance(const Machine& machine) {
  const UncoreCosts& costs = machine.costs;
  return machine.gpu.crossbar.sm_latency + machine.gpu.crossbar.l2_latency + costs.l2_latency / 2 +
         costs.far_latency * (machine.partitions - 1) / machine.partitions;
}

Cycle SpinWaitMonitor::run(std::span<const Message> arrivals, Cycle /*end*/) {
  const Cycle one_way = distance(machine_);
  const Cycle turn = 2 * one_way + machine_.gpu.l1.hit_latency;
  for (const Message& message : arrivals) {
    charge(message.node);
    Word& word = words_[{message.node, message.carried()}];
    if (message.kind == MessageKind::store_seen) {
      ++word.stores;
    } else {
      word.polls.emplace(uint64_t{message.origin} << 16 | message.amount, message);
    }
    while (!word.polls.empty() && word.polls.begin()->first <= word.stores) {
      const Message asked = word.polls.extract(word.polls.begin()).mapped();
      const Cycle found = asked.time + round_up(message.time - asked.time, turn);
      send(asked.source, found + one_way, {.tag = asked.tag, .kind = MessageKind::stores_arrived});
    }
  }
  return kNever;
}

void SpinWaitMonitor::close_account(NodeId node, NodeId oldest_open) {
  Unit::close_account(node, oldest_open);
  std::erase_if(words_, [&](const auto& word) { return word.first.first == node || word.first.first < oldest_open; });
}

std::string SpinWaitMonitor::describe_waits() const {
  std::string text;
  for (const auto& [key, word] : words_) {
    if (word.polls.empty() || text.size() > 1000) continue;
    text += fmt::format("\n  the word at {:#x} is polled for store {}, and has had {}", key.second,
                        word.polls.begin()->first, word.stores);
  }
  return text;
}

}  // namespace warpglass
