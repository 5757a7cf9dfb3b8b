#include "inject/capture/process_state.h"

#include <unistd.h>

#include "base/error.h"
#include "capture/omitted.h"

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

uint64_t id_of_stream(CUstream stream) {
  unsigned long long id = 0;
  return driver().cuStreamGetId(stream, &id) == CUDA_SUCCESS ? id : reinterpret_cast<uint64_t>(stream);
}

StreamId::Kind kind_of_stream(CUstream stream) {
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return StreamId::Kind::legacy;
  unsigned flags = CU_STREAM_DEFAULT;
  if (stream != CU_STREAM_PER_THREAD) driver().cuStreamGetFlags(stream, &flags);
  return (flags & CU_STREAM_NON_BLOCKING) != 0 ? StreamId::Kind::non_blocking : StreamId::Kind::blocking;
}

}  // namespace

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

std::optional<Queue> ProcessState::queue_of(CUstream stream) {
  CUcontext context = nullptr;
  if (is_being_captured(stream) || driver().cuStreamGetCtx(stream, &context) != CUDA_SUCCESS) return std::nullopt;
  CudaDevice& device = device_of(context);
  return Queue{{id_of_stream(stream), kind_of_stream(stream), device.id()}, &device};
}

const CudaDevice* ProcessState::green_context_of_node(const KernelCall& call) {
  const CudaDevice* const device = call.context != nullptr ? &device_of(call.context) : nullptr;
  return device != nullptr && device->share() != 0 ? device : nullptr;
}

std::optional<CaptureSession::Choice> ProcessState::consider(const std::string& kernel, const Scope& scope) {
  modules.note_launch(kernel);
  return session.consider(kernel, scope);
}

void ProcessState::wait_for_gpu(CUstream stream) const {
  // Waiting for the whole context would spoil the capture of any stream in it.
  check(streams_being_captured > 0 ? driver().cuStreamSynchronize(stream) : driver().cuCtxSynchronize(),
        "finish the GPU's work");
}

std::optional<CaptureSession::Started> ProcessState::start_recording(const CaptureSession::Choice& choice,
                                                                     const KernelCall& call, CudaDevice& device,
                                                                     const std::function<void()>& run_earlier_work) {
  const auto catch_up = [&] {
    run_earlier_work();
    wait_for_gpu(call.stream);
  };
  const auto describe = [&] {
    require_thread_objects();
    CUfunction function = call.function();
    Snapshot launch = modules.code_of(function, choice.kernel, device, catch_up, session.settings().limits.threads);
    launch.header.shape = call.shape();
    launch.header.host_copies = device.take_host_copies();
    launch.parameters = call.parameter_bytes();
    launch.header.stream = id_of_stream(call.stream);
    const CudaDevice* const green = green_context_of_node(call);
    launch.header.sms = (green != nullptr ? *green : device).share();
    return launch;
  };
  std::optional<CaptureSession::Started> started = session.start(choice, device, describe, catch_up);
  Modules::forget_last_load();  // it may be our own
  if (!device.checksum_problem().empty()) session.add_hint(device.checksum_problem());
  return started;
}

bool ProcessState::finish_recording(CaptureSession::Started started, const KernelCall& call, Node place,
                                    const std::function<void()>& wait) {
  if (const CudaDevice* const green = green_context_of_node(call)) place.context = green->id().green;
  if (!session.finish_at(&place, std::move(started), wait)) return false;
  if (call.has_access_policy) session.omit(omitted::kAccessPolicies);
  if (call.has_priority) session.omit(omitted::kPriorities);
  return true;
}

bool ProcessState::save_transfers(const Transfers& transfers, Node place, const Scope& scope,
                                  const DeviceInfo& device) {
  for (const char* const what : transfers.left_out()) session.omit(what);
  place.transfers = transfers.kept();
  place.tag = scope.tag();
  place.torch_operator = scope.torch_operator();
  return !place.transfers.empty() && session.save_transfer(device, place);
}

void ProcessState::stop_if_done() {
  if (!session.should_stop()) return;
  std::fputs("warpglass: the last wanted launch has run; ending the program\n", stderr);
  session.close();
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace warpglass::inject
