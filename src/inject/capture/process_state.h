#pragma once

#include "capture/session.h"
#include "inject/capture/graph_copy.h"
#include "inject/capture/kernel_call.h"
#include "inject/capture/modules.h"
#include "inject/capture/program_place.h"
#include "inject/capture/transfers.h"

namespace warpglass::inject {

// A stream whose work runs, and the context that it runs in.
struct Queue {
  StreamId stream;
  CudaDevice* device = nullptr;
};

// All that the library keeps once CUDA has started. It is never destroyed: the driver may call back during exit.
class ProcessState {
 public:
  explicit ProcessState(CaptureSettings settings) : session(std::move(settings)) {}

  // These are safe without `mutex`. The driver may hold locks of its own when it reports on resources.
  Modules modules;
  NodeMarks node_marks;
  void forget_context(CUcontext context);

  // Guards the rest, and is held throughout every launch, so that no thread starts work while one is being recorded.
  std::mutex mutex;
  CaptureSession session;
  WorkOrder order;
  std::map<CUgraphExec, GraphCopy> graphs;
  int streams_being_captured = 0;

  CudaDevice& device_of(CUcontext context);
  // Nothing if the stream is being captured into a graph, or the driver will refuse it.
  std::optional<Queue> queue_of(CUstream stream);

  std::optional<CaptureSession::Choice> consider(const std::string& kernel, const Scope& scope);

  // These need the launch's context to be current.
  void wait_for_gpu(CUstream stream) const;
  // `run_earlier_work` is called only if the launch's memory is needed, and maybe more than once.
  std::optional<CaptureSession::Started> start_recording(
      const CaptureSession::Choice& choice, const KernelCall& call, CudaDevice& device,
      const std::function<void()>& run_earlier_work = [] {});

  // These give `place` its content, and say whether it was saved. They count what the capture cannot hold of it.
  bool finish_recording(CaptureSession::Started started, const KernelCall& call, Node place,
                        const std::function<void()>& wait);
  bool save_transfers(const Transfers& transfers, Node place, const Scope& scope, const DeviceInfo& device);

  // Ends the program if it was to stop after the last wanted launch, and that has run.
  void stop_if_done();

 private:
  // Null unless the launch is a graph's node that has a green context of its own.
  const CudaDevice* green_context_of_node(const KernelCall& call);

  std::mutex devices_mutex_;
  std::map<CUcontext, std::unique_ptr<CudaDevice>> devices_;
};

}  // namespace warpglass::inject
