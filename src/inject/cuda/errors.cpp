// Error codes, their names, and what is said on stderr.
#include <algorithm>

#include "base/error.h"
#include "inject/cuda/driver.h"
#include "inject/cuda/missing_calls.h"
#include "launch/module_image.h"
#include "live/command_link.h"

namespace warpglass::cuda {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

using Named = std::pair<int, const char*>;

const char* text_of(std::span<const Named> table, int code) {
  const auto found = std::ranges::find(table, code, &Named::first);
  return found != table.end() ? found->second : nullptr;
}

// The runtime and the driver number these alike. Programs print the words, and some compare them.
const char* words_for(int code) {
  static constexpr Named kWords[] = {
      {cudaSuccess, "no error"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorInvalidConfiguration, "invalid configuration argument"},
      {cudaErrorInvalidPitchValue, "invalid pitch argument"},
      {cudaErrorInvalidSymbol, "invalid device symbol"},
      {cudaErrorInvalidDeviceFunction, "invalid device function"},
      {cudaErrorNoDevice, "no CUDA-capable device is detected"},
      {cudaErrorInvalidDevice, "invalid device ordinal"},
      {cudaErrorInvalidKernelImage, "device kernel image is invalid"},
      {cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"},
      {cudaErrorInvalidResourceHandle, "invalid resource handle"},
      {cudaErrorSymbolNotFound, "named symbol not found"},
      {cudaErrorNotReady, "device not ready"},
      {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
      {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
      {cudaErrorLaunchTimeout, "the launch timed out and was terminated"},
      {cudaErrorAssert, "device-side assert triggered"},
      {cudaErrorMisalignedAddress, "misaligned address"},
      {cudaErrorLaunchFailure, "unspecified launch failure"},
      {cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"},
      {cudaErrorNotSupported, "operation not supported"},
  };
  return text_of(kWords, code);
}

#define WARPGLASS_ERROR(name) {name, #name},
const char* driver_error_name(int code) {
  static constexpr Named kNames[] = {
#include "driver_errors.def"
  };
  return text_of(kNames, code);
}
#undef WARPGLASS_ERROR

}  // namespace

void tell_once(const std::string& message) {
  static auto* const told = new std::set<std::string>;
  const std::lock_guard lock(Driver::of_process().mutex);
  if (told->insert(message).second) fmt::print(stderr, "warpglass: {}\n", message);
}

void fail_as_lacking(const std::string& what) {
  tell_once(what + " is not supported without a GPU, and returns an error");
  throw Failure{CUDA_ERROR_NOT_SUPPORTED};
}

int report_missing_call(const char* name) {
  const CUresult code = query([&](Driver&) { fail_as_lacking(name); });
  return std::string_view(name).starts_with("cuda") ? static_cast<int>(noted(code)) : static_cast<int>(code);
}

CUresult code_of_failure() {
  const auto telling = [](const std::exception& error, CUresult code) {
    tell_once(error.what());
    return code;
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const NoHopperCode& error) {
    return telling(error, CUDA_ERROR_NO_BINARY_FOR_GPU);
  } catch (const BadPtx& error) {
    return telling(error, CUDA_ERROR_INVALID_PTX);
  } catch (const std::exception& error) {
    if (live::report_to_command(error.what())) return CUDA_ERROR_UNKNOWN;
    return telling(error, CUDA_ERROR_UNKNOWN);
  }
}

cudaError_t noted(CUresult code) {
  const auto error = static_cast<cudaError_t>(code);
  if (error != cudaSuccess) last_error = error;
  return error;
}

}  // namespace warpglass::cuda

using namespace warpglass::cuda;

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
#define WARPGLASS_ERROR(name) {name, #name},
  static constexpr Named kNames[] = {
#include "runtime_errors.def"
  };
#undef WARPGLASS_ERROR
  return text_of(kNames, error) != nullptr ? text_of(kNames, error) : "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  return words_for(error) != nullptr ? words_for(error) : cudaGetErrorName(error);
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return query([&](Driver&) {
    put(name, driver_error_name(error));
    require(*name != nullptr);
  });
}

CUresult cuGetErrorString(CUresult error, const char** words) {
  const CUresult result = cuGetErrorName(error, words);
  if (result == CUDA_SUCCESS && words_for(error) != nullptr) *words = words_for(error);
  return result;
}
