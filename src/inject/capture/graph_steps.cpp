#include "inject/capture/graph_steps.h"

#include <algorithm>

#include "base/error.h"
#include "capture/omitted.h"

namespace warpglass::inject {
namespace {

// A disabled node acts as an empty one.
CUgraphNodeType acting_type(const GraphCopy::Step& step) { return step.enabled ? step.type : CU_GRAPH_NODE_TYPE_EMPTY; }

NodeKind kind_of_transfer(const GraphCopy::Step& step) {
  return step.type == CU_GRAPH_NODE_TYPE_MEMCPY ? NodeKind::copy : NodeKind::memset;
}

std::vector<Mark> marks_in_replay(const GraphCopy::Step& step) {
  if (!step.enabled) return {};
  std::vector<Mark> marks = torch_marks();  // the node's own are further in, and so win
  marks.insert(marks.end(), step.marks.begin(), step.marks.end());
  return marks;
}

}  // namespace

GraphSteps::GraphSteps(ProcessState& state, const GraphCopy& graph, CUgraphExec executable, CUstream stream,
                       const Queue& queue)
    : state_(state), steps_(graph.steps()), device_(queue.device->info()), run_(state.order, queue.stream, executable) {
  std::vector<std::vector<Mark>> marks;
  marks.reserve(steps_.size());
  for (const GraphCopy::Step& step : steps_) marks.push_back(marks_in_replay(step));
  for (Scope& scope : program_marks().replay_scopes(marks)) chosen_.push_back({std::move(scope)});
  for (size_t index = 0; index < steps_.size(); ++index) choose(steps_[index], chosen_[index], stream);
  state.session.expect(std::ranges::count_if(chosen_, [](const Chosen& each) { return each.kernel.has_value(); }));
}

void GraphSteps::choose(const GraphCopy::Step& step, Chosen& chosen, CUstream stream) {
  CaptureSession& session = state_.session;
  switch (acting_type(step)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      chosen.kernel = state_.consider(call_of_node(step.node, stream).name(), chosen.scope);
      return;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
      chosen.transfer = session.consider_transfer(kind_of_transfer(step), chosen.scope);
      return;
    case CU_GRAPH_NODE_TYPE_HOST:
      return session.omit_if_wanted(omitted::kHostFunctions, chosen.scope);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return session.omit_if_wanted(omitted::kMemoryOperations, chosen.scope);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      return session.omit_if_wanted(omitted::kSemaphores, chosen.scope);
    default:
      return;
  }
}

std::optional<size_t> GraphSteps::next_wanted_kernel() const {
  for (size_t index = run_.steps(); index < chosen_.size(); ++index) {
    if (chosen_[index].kernel) return index;
  }
  return std::nullopt;
}

void GraphSteps::take(const GraphCopy::Step& step, const Chosen& chosen) {
  CUevent event = nullptr;
  if (chosen.transfer) {
    Transfers transfers(device_.ordinal);
    try {
      transfers.read_node(step.node, kind_of_transfer(step));
    } catch (const KernelError& error) {
      state_.session.report_problem(error.what());  // the graph must still run to its end
    }
    run_.issue(step.after, kind_of_transfer(step),
               [&](Node node) { return state_.save_transfers(transfers, std::move(node), chosen.scope, device_); });
  } else if (step.type == CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
             driver().cuGraphEventRecordNodeGetEvent(step.node, &event) == CUDA_SUCCESS) {
    run_.record(step.after, event);
  } else if (step.type == CU_GRAPH_NODE_TYPE_WAIT_EVENT &&
             driver().cuGraphEventWaitNodeGetEvent(step.node, &event) == CUDA_SUCCESS) {
    run_.wait(step.after, event);
  } else {
    run_.pass(step.after);
  }
}

void GraphSteps::advance_to(size_t step) {
  for (size_t index = run_.steps(); index < step; ++index) take(steps_[index], chosen_[index]);
}

void GraphSteps::take_kernel(const SaveNode& save) { run_.issue(steps_[run_.steps()].after, NodeKind::launch, save); }

void GraphSteps::give_up(const std::string& reason) {
  uint64_t kernels = 0;
  for (size_t index = run_.steps(); index < chosen_.size(); ++index) {
    if (std::exchange(chosen_[index].kernel, std::nullopt)) ++kernels;
  }
  if (kernels != 0) state_.session.give_up(reason, kernels);
}

void GraphSteps::finish() {
  advance_to(steps_.size());
  run_.finish();
}

}  // namespace warpglass::inject
