#pragma once

#include "model/frontend/copy_engine.h"
#include "model/frontend/launch_path.h"

namespace warpglass {

// PCIe and what uses it: a copy engine for each direction, and kernels that read or write the host's memory.
class HostLink : public Unit {
 public:
  explicit HostLink(const Machine& machine);

  // Says what a later start_copy is to do.
  void prepare(NodeId node, Executor engine, std::vector<Transfer> transfers);

  Cycle run(std::span<const Message> arrivals, Cycle end) override;

  void keep(StateArchive& archive) override;

 private:
  struct Prepared {
    Executor engine;
    std::vector<Transfer> transfers;
  };

  void receive(const Message& message);
  void serve_kernel(const Message& request);
  // Returns the time of the next action.
  Cycle advance_to(Cycle end);

  const Machine& machine_;
  PcieLanes lanes_;
  std::array<CopyEngine, 2> engines_;
  std::map<NodeId, Prepared> prepared_;
};

}  // namespace warpglass
