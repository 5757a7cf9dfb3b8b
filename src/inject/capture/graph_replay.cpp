#include "inject/capture/graph_replay.h"

#include <thread>

#include "base/error.h"
#include "capture/interruption.h"
#include "capture/omitted.h"
#include "inject/capture/graph_steps.h"

namespace warpglass::inject {
namespace {

thread_local CUgraphExec swap_on_trial = nullptr;

OwnExecutable empty_executable() {
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  check(driver().cuGraphCreate(&graph, 0), "create a graph");
  const OwnGraph owner(graph);
  check(driver().cuGraphAddEmptyNode(&node, graph, nullptr, 0), "create a graph");
  return instantiate(graph);
}

// Launching no graph succeeds only if the swap took. It needs its own thread: CUPTI reports no call made in a callback.
bool swap_works(CudaDevice& device, CUgraphExec empty) {
  CUresult result = CUDA_ERROR_UNKNOWN;
  std::thread([&] {
    const OwnCalls calls(device.context());
    swap_on_trial = empty;
    result = driver().cuGraphLaunch(nullptr, device.own_stream());
  }).join();
  return result == CUDA_SUCCESS;
}

// Returns how many steps have run.
size_t record_wanted_kernels(ProcessState& state, const GraphCopy& graph, GraphSteps& steps, CudaDevice& device,
                             CUstream stream, bool& launched) {
  const InterruptionWatch watch;
  size_t done = 0;
  while (const std::optional<size_t> index = steps.next_wanted_kernel()) {
    steps.advance_to(*index);
    // Cutting a part out of the graph is slow, so steps gather until a recording needs what they compute.
    std::exception_ptr failure;
    const auto run_earlier_steps = [&] {
      try {
        graph.run(std::exchange(done, *index), *index, stream, launched);
      } catch (const KernelError&) {
        failure = std::current_exception();
        throw;
      }
    };
    const KernelCall call = call_of_node(graph.steps()[*index].node, stream);
    std::optional<CaptureSession::Started> started =
        state.start_recording(steps.choice(*index), call, device, run_earlier_steps);
    if (failure) std::rethrow_exception(failure);
    if (started && started->needs_result()) graph.run(*index, ++done, stream, launched);
    steps.take_kernel(
        [&](const Node& place) { return started && state.finish_recording(std::move(*started), call, place, [] {}); });
    if (is_interrupted()) steps.give_up(kInterruptedReason);
  }
  return done;
}

AfterCall count_uncaptured_graph(ProcessState& state, const StreamId& stream) {
  return [&state, stream](CUresult& result) {
    if (result != CUDA_SUCCESS) return;
    state.order.pass(stream);
    state.session.omit(omitted::kUncapturedGraphs);
  };
}

}  // namespace

bool serve_swap_trial(CUgraphExec& executable) {
  if (swap_on_trial == nullptr) return false;
  executable = std::exchange(swap_on_trial, nullptr);
  return true;
}

AfterCall capture_graph_launch(ProcessState& state, CUgraphExec& executable, CUstream stream) {
  const std::optional<Queue> queue = state.queue_of(stream);
  if (!queue) return {};
  const auto found = state.graphs.find(executable);
  if (found == state.graphs.end()) return count_uncaptured_graph(state, queue->stream);
  const GraphCopy& graph = found->second;
  if (!graph.obstacle().empty()) {
    state.session.report_problem(std::string(kUncapturedGraphProblem) + graph.obstacle());
    return count_uncaptured_graph(state, queue->stream);
  }
  CudaDevice& device = *queue->device;
  const OwnCalls calls(device.context());
  const auto steps = std::make_shared<GraphSteps>(state, graph, executable, stream, *queue);
  Modules::forget_last_load();  // it could be any node's

  std::shared_ptr<CUgraphExec_st> empty;
  bool launched = false;
  bool whole = true;
  try {
    if (steps->next_wanted_kernel()) {
      empty = empty_executable();
      device.own_stream();
      static const bool can_swap = swap_works(device, empty.get());
      if (!can_swap) throw KernelError("this driver does not let a graph be replayed node by node");
      const size_t done = record_wanted_kernels(state, graph, *steps, device, stream, launched);
      graph.run(done, graph.steps().size(), stream, launched);
    }
  } catch (const std::exception& error) {
    steps->give_up(fmt::format("in a graph: {}", error.what()));
    whole = !launched;
  }
  device.take_host_copies();
  if (launched) executable = empty.get();
  return [&state, steps, context = device.context(), empty, whole](CUresult& result) {
    const OwnCalls calls(context);
    if (whole && result == CUDA_SUCCESS) steps->finish();
    if (!whole) {
      state.session.report_problem("a graph failed part of the way through, and the program was told so");
      result = CUDA_ERROR_LAUNCH_FAILED;
    }
    state.stop_if_done();
  };
}

}  // namespace warpglass::inject
