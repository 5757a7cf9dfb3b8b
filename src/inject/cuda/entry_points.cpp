// The ways in which a program finds a call, other than by its plain name.
#include <dlfcn.h>

#include "base/text.h"
#include "inject/cuda/driver.h"
#include "live/command_link.h"

namespace warpglass::cuda {
namespace {

template <auto kFunction>
struct OnThreadStream;

template <class Result, class... Arguments, Result (*kFunction)(Arguments...)>
struct OnThreadStream<kFunction> {
  static Result run(Arguments... arguments) {
    const bool before = std::exchange(defaults_to_thread_stream, true);
    const Result result = kFunction(arguments...);
    defaults_to_thread_stream = before;
    return result;
  }
};

// The headers' macros turn a name into that of its present version.
#define WARPGLASS_TEXT(name) #name
#define WARPGLASS_CALL(name) {#name, WARPGLASS_TEXT(name)},
constexpr std::pair<std::string_view, const char*> kDriverSymbols[] = {
#include "driver_calls.def"
};
#undef WARPGLASS_CALL

void* find_driver_call(std::string_view name, bool on_thread_stream) {
  const auto* const known = std::ranges::find(kDriverSymbols, name, &std::pair<std::string_view, const char*>::first);
  if (known == std::end(kDriverSymbols)) return nullptr;
  Dl_info own = {};
  dladdr(&kDriverSymbols, &own);
  void* const library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  for (const char* const suffix : {"_ptsz", "_ptds"}) {
    if (void* const found = on_thread_stream ? dlsym(library, (std::string(known->second) + suffix).c_str()) : nullptr)
      return found;
  }
  return dlsym(library, known->second);
}

// Nothing for a library that carries on without the driver.
std::optional<std::string> cure_for(const void* caller) {
  Dl_info place = {};
  dladdr(caller, &place);
  const std::string name = Path(place.dli_fname != nullptr ? place.dli_fname : "the program").filename();
  if (name.starts_with("libnvrtc") || name.starts_with("libnvJitLink")) return std::nullopt;
  if (name.starts_with("libcudart")) {
    return fmt::format(
        "the program loaded NVIDIA's {}, which needs a real driver. Build it with CUDA {} and `-cudart shared`, and "
        "with no RPATH to the toolkit (-Wl,--enable-new-dtags)",
        name, CUDART_VERSION / 1000);
  }
  for (const char* const closed :
       {"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "cutensor", "cudss", "nccl", "npp", "nvjpeg"}) {
    if (name.starts_with(std::string("lib") + closed))
      return fmt::format(
          "the program uses {}, which needs a real driver. Run it on a GPU with `warpglass capture`, and time that "
          "with `warpglass sim`",
          name);
  }
  return fmt::format(
      "{} holds CUDA's static runtime, which needs a real driver. Link it with `nvcc -cudart shared`, or run it on a "
      "GPU with `warpglass capture`",
      name);
}

}  // namespace
}  // namespace warpglass::cuda

using namespace warpglass::cuda;

// The forms that `--default-stream per-thread` calls.
#define WARPGLASS_THREAD_STREAM_FORM(name, form)                                                 \
  extern "C" {                                                                                   \
  static auto resolve_##form() -> decltype(&(name)) { return OnThreadStream<(name)>::run; }      \
  [[gnu::visibility("default"),                                                                  \
    gnu::ifunc("resolve_" #form)]] decltype(name) form; /* NOLINT(bugprone-macro-parentheses) */ \
  }
#define WARPGLASS_CALL_SZ(name) WARPGLASS_THREAD_STREAM_FORM(name, name##_ptsz)
#define WARPGLASS_CALL_DS(name) WARPGLASS_THREAD_STREAM_FORM(name, name##_ptds)
#include "stream_calls.def"

CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return query([&](Driver&) {
    require(name != nullptr);
    const bool on_thread_stream = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
                                  (flags == CU_GET_PROC_ADDRESS_DEFAULT && defaults_to_thread_stream);
    put(function, find_driver_call(name, on_thread_stream));
    put_if_wanted(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return noted(cuGetProcAddress(name, function, static_cast<int>(version), flags,
                                reinterpret_cast<CUdriverProcAddressQueryResult*>(status)));
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

// NVIDIA's own runtime and libraries start by asking for the driver's private tables.
CUresult cuGetExportTable(const void**, const CUuuid*) {
  const void* const caller = __builtin_return_address(0);
  return query([&](Driver&) {
    require(!Driver::hides_gpu(), CUDA_ERROR_NO_DEVICE);
    if (const std::optional<std::string> cure = cure_for(caller)) warpglass::live::report_to_command(*cure);
    throw Failure{CUDA_ERROR_NOT_SUPPORTED};
  });
}
