// Where each node of a run lies in time.
#pragma once

#include "report/results.h"

namespace warpglass {

struct Placement {
  double start_ns = 0;  // after the first node's start
  double nanoseconds = 0;
  const KernelResult* kernel = nullptr;  // one of these two is set
  const TransferResult* transfer = nullptr;

  double end_ns() const { return start_ns + nanoseconds; }
  uint64_t stream() const { return kernel != nullptr ? kernel->stream : transfer->node.stream; }
  const std::string& tag() const { return kernel != nullptr ? kernel->header.tag : transfer->node.tag; }
  const std::string& torch_operator() const {
    return kernel != nullptr ? kernel->header.torch_operator : transfer->node.torch_operator;
  }
};

// The launches that have a timing, in their order, and then the copies and memsets.
std::vector<Placement> placements_of(const RunResult& run);
std::vector<Placement> by_start(std::vector<Placement> placements);

// Sentences on what the run's total leaves out, beyond its omissions.
std::vector<std::string> notes_on_total(const RunResult& run);

// "host_to_device" and the like; "device" or "host" for a memset.
std::string direction_of(const Node& transfer);

}  // namespace warpglass
