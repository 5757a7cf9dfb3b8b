#pragma once

#include "capture/session.h"
#include "inject/capture/graph_copy.h"
#include "inject/capture/kernel_call.h"
#include "inject/capture/modules.h"

namespace warpglass::inject {

// Usable before CUDA starts.
Marks& program_marks();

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
  std::map<CUgraphExec, GraphCopy> graphs;
  int streams_being_captured = 0;

  CudaDevice& device_of(CUcontext context);

  // These need the launch's context to be current.
  void wait_for_gpu(CUstream stream) const;
  std::optional<CaptureSession::Started> start_recording(const CaptureSession::Choice& choice, const KernelCall& call,
                                                         CudaDevice& device);

  // Ends the program if it was to stop after the last wanted launch, and that has run.
  void stop_if_done();

 private:
  std::mutex devices_mutex_;
  std::map<CUcontext, std::unique_ptr<CudaDevice>> devices_;
};

}  // namespace warpglass::inject
