#include "inject/cuda/driver.h"

#include <dlfcn.h>

#include "base/text.h"
#include "capture/omitted.h"
#include "emu/fault.h"
#include "inject/cuda/graphs.h"
#include "live/command_link.h"
#include "report/text_report.h"

namespace warpglass::cuda {
namespace {

CUresult code_of(emu::Fault fault) {
  switch (fault) {
    case emu::Fault::stray_address:
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    case emu::Fault::misaligned_address:
      return CUDA_ERROR_MISALIGNED_ADDRESS;
    case emu::Fault::stray_jump:
      return CUDA_ERROR_INVALID_PC;
    case emu::Fault::assertion:
      return CUDA_ERROR_ASSERT;
    case emu::Fault::trap:
      return CUDA_ERROR_LAUNCH_FAILED;
    case emu::Fault::hang:
      return CUDA_ERROR_LAUNCH_TIMEOUT;
    case emu::Fault::none:
      break;
  }
  return CUDA_ERROR_NOT_SUPPORTED;
}

// On a GPU the first allocation follows the driver's own, and programs that read a little before it work.
void map_driver_page(live::MemorySpace& memory) { memory.allocate(2 << 20, live::Residence::device); }

}  // namespace

thread_local bool defaults_to_thread_stream = false;

Driver& Driver::of_process() {
  static auto* const driver = new Driver;
  return *driver;
}

bool Driver::hides_gpu() {
  if (dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr) return false;
  tell_once(
      "PyTorch is shown no GPU, since its operators need cuBLAS and cuDNN. Triton kernels run on its CPU tensors; for "
      "its own kernels, use `warpglass capture` on a GPU");
  return true;
}

live::LiveGpu& Driver::gpu() {
  if (gpu_) return *gpu_;
  require(!hides_gpu(), CUDA_ERROR_NO_DEVICE);
  try {
    gpu_ = live::connect_to_command();
  } catch (const InputError& error) {
    tell_once(error.what());
    throw Failure{CUDA_ERROR_NO_DEVICE};
  }
  map_driver_page(gpu_->memory());
  std::atexit([] { of_process().flush_printed(); });
  return *gpu_;
}

CUstream Driver::make_stream(StreamId::Kind kind, int priority) {
  return streams.make({{++made_streams_, kind}, priority});
}

CUstream_st& Driver::stream(CUstream handle) {
  thread_local CUstream of_thread = nullptr;
  if (handle == nullptr) handle = defaults_to_thread_stream ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return legacy_stream_;
  if (handle != CU_STREAM_PER_THREAD) return streams[handle];
  if (of_thread == nullptr) of_thread = make_stream(StreamId::Kind::blocking);
  return *of_thread;
}

void Driver::submit(CUstream handle, Work work) {
  CUstream_st& queue = stream(handle);
  if (queue.point.is_active()) return add_to_capture(queue.point, std::move(work));
  const auto* const launch = std::get_if<Launch>(&work);
  if (launch != nullptr && queue.priority != 0) gpu().timekeeper().leave_out(omitted::kPriorities);
  gpu().order().issue(queue.id, kind_of(work), carry_out(work), launch != nullptr && launch->is_programmatic);
}

SaveNode Driver::carry_out(const Work& work) {
  if (fault != CUDA_SUCCESS) return {};
  if (const auto* const launch = std::get_if<Launch>(&work)) return run_kernel(*launch);
  if (const auto* const copy = std::get_if<Copy>(&work); copy != nullptr && copy->transfer.bytes() != 0)
    return gpu().transfer(copy->transfer, copy->pattern).save;
  if (const auto* const host = std::get_if<HostCall>(&work)) {
    flush_printed();
    gpu().timekeeper().leave_out(omitted::kHostFunctions);
    host->function();
  }
  if (const auto* const memory = std::get_if<GraphMemory>(&work)) {
    unfreed_graph_memory.erase(memory->address);
    if (!memory->frees) unfreed_graph_memory.insert(memory->address);
  }
  return {};
}

// As on a GPU, the launch itself succeeds.
SaveNode Driver::run_kernel(const Launch& launch) {
  live::LiveGpu::Done done = gpu().launch(launch.call);
  printed_ += done.printed;
  try {
    if (done.fault) std::rethrow_exception(done.fault);
  } catch (const KernelError& error) {
    fault = code_of(emu::KernelFault::of(error));
    std::fflush(stdout);
    tell_once(fmt::format("{} failed: {}", short_kernel_name(launch.call.kernel->name), error.what()));
  }
  return std::move(done.save);
}

void Driver::flush_printed() {
  const std::lock_guard lock(mutex);
  std::fwrite(printed_.data(), 1, printed_.size(), stdout);
  printed_.clear();
}

void Driver::host_waits_for(const Waits& work) {
  gpu().order().host_waited(work);
  flush_printed();
}

void Driver::host_waits_for(CUstream handle) {
  const CUstream_st& queue = stream(handle);
  if (queue.point.is_active()) {
    queue.point.capture->is_invalid = true;
    throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
  }
  host_waits_for(gpu().order().work_of(queue.id));
}

void Driver::reset() {
  if (!gpu_) return;
  host_waits_for_all();
  fault = CUDA_SUCCESS;
  executables = {};
  graphs = {};
  unfreed_graph_memory.clear();
  for (const auto& [handle, module] : modules) {
    if (module->loaded) module->loaded->forget_variables();
    module->loaded.reset();
  }
  memory().release_all();
  map_driver_page(memory());
}

}  // namespace warpglass::cuda
