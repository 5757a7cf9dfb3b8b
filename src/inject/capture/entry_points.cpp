// What the library exports, but for the entry points in nvtx.cpp and program_place.cpp.
#include <unistd.h>

#include "base/text.h"
#include "inject/capture/subscriber.h"

namespace warpglass::inject {
namespace {

ProcessState* process_state = nullptr;
pid_t capturing_process = 0;

void close_session() {
  if (getpid() != capturing_process) return;  // a forked child
  // Another thread may be recording a launch, which is then lost, as in any other abrupt end.
  const std::unique_lock lock(process_state->mutex, std::try_to_lock);
  if (lock) process_state->session.close();
}

void start_capturing() {
  try {
    process_state = new ProcessState(settings_from_environment());
    capturing_process = getpid();
    std::atexit(close_session);
    subscribe(*process_state);
  } catch (const std::exception& error) {
    const std::string text = std::string("capturing is off: ") + error.what();
    if (process_state != nullptr) return process_state->session.report_problem(text);
    std::fprintf(stderr, "warpglass: %s\n", printable(text).c_str());
  }
}

// A program with hooks wants only what they let through, unless the user has said what to capture in another way.
void expect_hooks() {
  try {
    const CaptureSettings settings = settings_from_environment();
    if (!settings.starts_on && settings.nvtx_ranges.empty() && !settings.profiler_range)
      program_marks().set_switch(false);
  } catch (const std::exception&) {
    return;  // reported when CUDA starts
  }
}

}  // namespace
}  // namespace warpglass::inject

using warpglass::inject::program_marks;

#pragma GCC visibility push(default)
extern "C" {

// The driver calls this when CUDA starts, if CUDA_INJECTION64_PATH names the library.
int InitializeInjection() {
  static std::once_flag started;
  std::call_once(started, warpglass::inject::start_capturing);
  return 1;
}

// The switches of Accel-Sim's tracer.
void enable_nvbit_instrumentation() { program_marks().set_switch(true); }
void disable_nvbit_instrumentation() { program_marks().set_switch(false); }
void set_nvbit_instrumentation_tag(const char* tag) { program_marks().set_switch_tag(tag != nullptr ? tag : ""); }

// For torch_hook. Layers nest, and may be open on several threads. A call of 0 is counted by the library.
void warpglass_expect_hooks() { warpglass::inject::expect_hooks(); }
uint64_t warpglass_open_layer(const char* name, uint64_t call) {
  return program_marks().open({warpglass::Mark::Kind::layer, name != nullptr ? name : "", call});
}
void warpglass_close_layer(uint64_t id) { program_marks().close(id); }
}
#pragma GCC visibility pop
