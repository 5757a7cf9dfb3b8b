#include "inject/capture/graph_replay.h"

#include <deque>
#include <thread>

#include "base/error.h"

namespace warpglass::inject {
namespace {

thread_local CUgraphExec swap_on_trial = nullptr;

struct WantedStep {
  size_t index;
  CaptureSession::Choice choice;
};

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

std::deque<WantedStep> choose_steps(ProcessState& state, const GraphCopy& graph, CUstream stream) {
  std::vector<size_t> kernels;
  std::vector<std::vector<Mark>> marks;
  for (size_t index = 0; index < graph.steps().size(); ++index) {
    const GraphCopy::Step& step = graph.steps()[index];
    if (!step.is_kernel || !step.enabled) continue;
    kernels.push_back(index);
    marks.push_back(step.marks);
  }
  const std::vector<Scope> scopes = program_marks().replay_scopes(marks);
  std::deque<WantedStep> wanted;
  for (size_t i = 0; i < kernels.size(); ++i) {
    const std::string name = call_of_node(graph.steps()[kernels[i]].node, stream).name();
    if (const auto choice = state.session.consider(name, scopes[i])) wanted.push_back({kernels[i], *choice});
  }
  return wanted;
}

// Takes each step from `wanted` once it is saved or skipped.
void replay(ProcessState& state, const GraphCopy& graph, std::deque<WantedStep>& wanted, CudaDevice& device,
            CUstream stream, bool& launched) {
  size_t done = 0;
  for (; !wanted.empty(); wanted.pop_front()) {
    const WantedStep& step = wanted.front();
    graph.run(std::exchange(done, step.index), step.index, stream, launched);
    std::optional<CaptureSession::Started> started =
        state.start_recording(step.choice, call_of_node(graph.steps()[step.index].node, stream), device);
    if (!started) continue;
    graph.run(step.index, ++done, stream, launched);
    state.session.finish(std::move(*started), [] {});
  }
  graph.run(done, graph.steps().size(), stream, launched);
}

}  // namespace

bool serve_swap_trial(CUgraphExec& executable) {
  if (swap_on_trial == nullptr) return false;
  executable = std::exchange(swap_on_trial, nullptr);
  return true;
}

AfterCall capture_graph_launch(ProcessState& state, CUgraphExec& executable, CUstream stream) {
  const auto found = state.graphs.find(executable);
  if (found == state.graphs.end()) return {};
  const GraphCopy& graph = found->second;
  if (!graph.obstacle().empty()) {
    state.session.report_problem("a graph's kernels are neither counted nor captured: " + graph.obstacle());
    return {};
  }
  CudaDevice& device = state.device_of(context_of(stream));
  const OwnCalls calls(device.context());
  std::deque<WantedStep> wanted = choose_steps(state, graph, stream);
  Modules::forget_last_load();  // it could be any node's

  std::shared_ptr<CUgraphExec_st> empty;
  bool launched = false;
  bool whole = true;
  try {
    if (!wanted.empty()) {
      empty = empty_executable();
      device.own_stream();
      static const bool can_swap = swap_works(device, empty.get());
      if (!can_swap) throw KernelError("this driver does not let a graph be replayed node by node");
      replay(state, graph, wanted, device, stream, launched);
    }
  } catch (const std::exception& error) {
    for (; !wanted.empty(); wanted.pop_front()) state.session.give_up(fmt::format("in a graph: {}", error.what()));
    whole = !launched;
  }
  device.take_host_copies();
  if (launched) executable = empty.get();
  return [&state, empty, whole](CUresult& result) {
    if (!whole) {
      state.session.report_problem("a graph failed part of the way through, and the program was told so");
      result = CUDA_ERROR_LAUNCH_FAILED;
    }
    state.stop_if_done();
  };
}

}  // namespace warpglass::inject
