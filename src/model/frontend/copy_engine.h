#pragma once

#include <deque>

#include "model/engine/unit.h"
#include "model/machine.h"
#include "workload/workload.h"

namespace warpglass {

// The two directions of PCIe. A request takes a whole line's time, however little it carries.
class PcieLanes {
 public:
  // Returns when the line sets out.
  Cycle take(bool to_device, Cycle now, const Machine& machine);

 private:
  Port to_device_;
  Port to_host_;
};

Ticks line_time(double gigabytes_per_second, const Machine& machine);

// Runs copies between the host and the GPU, one at a time. It reads or writes the GPU's side in L2, a line at a time,
// at the pace of the link.
class CopyEngine {
 public:
  CopyEngine(const Machine& machine, Unit& unit, PcieLanes& lanes, uint32_t tag)
      : machine_(machine), unit_(unit), lanes_(lanes), tag_(tag) {}

  void enqueue(NodeId node, const std::vector<Transfer>& transfers, Cycle now);
  // L2 has answered one of its requests.
  void answered(Cycle now);

  Cycle next_action() const { return next_; }
  void act();

  void keep(StateArchive& archive);

 private:
  // One side of a transfer, in the GPU's memory.
  struct Pass {
    Transfer transfer;
    bool writes;
  };

  struct Copy {
    NodeId node;
    std::deque<Pass> passes;
    uint64_t host_memset_bytes = 0;  // cross the link, and touch no memory of the GPU
  };

  void begin(Cycle now);
  // Returns when the next line may follow.
  Cycle send_line(Cycle now);

  const Machine& machine_;
  Unit& unit_;
  PcieLanes& lanes_;
  const uint32_t tag_;  // of its requests
  std::deque<Copy> copies_;
  Cycle started_ = 0;
  Cycle next_ = kNever;
  uint64_t row_ = 0;
  uint64_t sent_of_row_ = 0;
  int in_flight_ = 0;
  Port staging_;  // the host's copying to or from pageable memory
};

}  // namespace warpglass
