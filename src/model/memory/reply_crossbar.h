#pragma once

#include <vector>

#include "model/engine/pool.h"
#include "model/engine/unit.h"
#include "model/machine.h"

namespace warpglass {

// The way back from one partition's slices to its GPCs. A slice sends its replies in the order of their requests, and
// only a few of them may wait at the GPCs' ports. So a GPC that has asked for more than its port takes also holds up
// the replies to the others: head-of-line blocking.
class ReplyCrossbar : public Unit {
 public:
  ReplyCrossbar(const Machine& machine, int partition);

  Cycle run(std::span<const Message> arrivals, Cycle end) override;

  void trim() override;
  void keep(StateArchive& archive) override;

 private:
  // The replies that one slice could not send yet.
  struct Backlog {
    bool empty() const { return hits.empty() && misses.empty(); }

    Queue<Message> hits;
    std::vector<Message> misses;  // a heap with the oldest request first, since fills come in any order
  };

  // One slice's port.
  struct Sender {
    Ticks next_send = {};
    uint64_t next_buffer = 0;
  };

  bool can_send(uint32_t slice, Cycle now) const;
  void receive(const Message& reply);
  void run_rounds(Cycle until);
  void send_backlog(uint32_t slice, Cycle now);
  void forward(uint32_t slice, const Message& reply, Cycle now);

  const Machine& machine_;
  const UnitId first_slice_;
  const uint32_t buffers_;
  std::vector<Backlog> backlogs_;
  std::vector<Sender> senders_;
  std::vector<Cycle> buffers_free_at_;  // a ring for each slice
  std::vector<Port> gpc_ports_;
  std::vector<uint32_t> blocked_;  // the slices that have a backlog
  Cycle next_round_ = kNever;
};

}  // namespace warpglass
