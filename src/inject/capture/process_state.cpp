#include "inject/capture/process_state.h"

#include <unistd.h>

#include "base/error.h"

namespace warpglass::inject {
namespace {

// Recording leaves buffers with the thread, which exit() destroys before it runs the program's exit handlers.
void require_thread_objects() {
  thread_local bool destroyed = false;
  if (destroyed) throw KernelError("launched while the program or its thread was exiting");
  thread_local const struct Witness {
    ~Witness() { destroyed = true; }
  } witness;
}

}  // namespace

Marks& program_marks() {
  static Marks& marks = *new Marks([] {
    try {
      return settings_from_environment().starts_on.value_or(true);
    } catch (const std::exception&) {
      return false;  // reported when CUDA starts
    }
  }());
  return marks;
}

void ProcessState::forget_context(CUcontext context) {
  const std::lock_guard lock(devices_mutex_);
  devices_.erase(context);
}

CudaDevice& ProcessState::device_of(CUcontext context) {
  std::unique_lock lock(devices_mutex_);
  if (const auto known = devices_.find(context); known != devices_.end()) return *known->second;
  lock.unlock();
  auto device = std::make_unique<CudaDevice>(context);
  lock.lock();
  return *(devices_[context] = std::move(device));
}

void ProcessState::wait_for_gpu(CUstream stream) const {
  // Waiting for the whole context would spoil the capture of any stream in it.
  check(streams_being_captured > 0 ? driver().cuStreamSynchronize(stream) : driver().cuCtxSynchronize(),
        "finish the GPU's work");
}

std::optional<CaptureSession::Started> ProcessState::start_recording(const CaptureSession::Choice& choice,
                                                                     const KernelCall& call, CudaDevice& device) {
  std::optional<CaptureSession::Started> started = session.start(choice, device, [&] {
    require_thread_objects();
    wait_for_gpu(call.stream);
    CUfunction function = call.function();
    Snapshot launch = modules.code_of(function, choice.kernel, device);
    launch.header.shape = call.shape();
    launch.header.host_copies = device.take_host_copies();
    launch.parameters = call.parameter_bytes();
    unsigned long long stream_id = 0;
    driver().cuStreamGetId(call.stream, &stream_id);
    launch.header.stream = stream_id;
    return launch;
  });
  Modules::forget_last_load();  // it may be our own
  if (!device.checksum_problem().empty()) session.add_hint(device.checksum_problem());
  return started;
}

void ProcessState::stop_if_done() {
  if (!session.should_stop()) return;
  std::fputs("warpglass: the last wanted launch has run; ending the program\n", stderr);
  session.close();
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace warpglass::inject
