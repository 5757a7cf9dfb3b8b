#pragma once

#include "capture/graph_run.h"
#include "inject/capture/process_state.h"

namespace warpglass::inject {

// Takes the steps of one launch of a graph through the filters, and then one by one into the capture's order.
// The launch's context must be current.
class GraphSteps {
 public:
  GraphSteps(ProcessState& state, const GraphCopy& graph, CUgraphExec executable, CUstream stream, const Queue& queue);

  // The first kernel not yet taken that the filters want.
  std::optional<size_t> next_wanted_kernel() const;
  const CaptureSession::Choice& choice(size_t step) const { return *chosen_[step].kernel; }

  // Saves the wanted copies and memsets before `step`. No wanted kernel may be among those steps.
  void advance_to(size_t step);
  // Takes the next step, which is a kernel.
  void take_kernel(const SaveNode& save);
  // Counts the wanted kernels that are left as skipped.
  void give_up(const std::string& reason);
  void finish();

 private:
  struct Chosen {
    Scope scope;
    std::optional<CaptureSession::Choice> kernel;
    bool transfer = false;
  };

  void choose(const GraphCopy::Step& step, Chosen& chosen, CUstream stream);
  void take(const GraphCopy::Step& step, const Chosen& chosen);

  ProcessState& state_;
  const std::vector<GraphCopy::Step>& steps_;
  DeviceInfo device_;
  std::vector<Chosen> chosen_;
  GraphRun run_;
};

}  // namespace warpglass::inject
