#pragma once

#include <functional>

#include "inject/capture/process_state.h"

namespace warpglass::inject {

// A driver call that the program is about to make.
struct ApiCall {
  ProcessState& state;
  void* parameters;  // a structure of generated_cuda_meta.h
  const char* kernel_name;
  bool per_thread_stream;  // it is a _ptsz or _ptds form, whose parameters are laid out as the plain one's

  template <class Parameters>
  Parameters& as() const {
    return *static_cast<Parameters*>(parameters);
  }

  CUstream stream(CUstream given) const { return given == nullptr && per_thread_stream ? CU_STREAM_PER_THREAD : given; }
};

// What to do when the call returns, with its result; may be empty.
using AfterCall = std::function<void(CUresult& result)>;

struct ApiHandler {
  // By the driver's name for the function, less _ptsz or _ptds. One that ends in * takes all that start so and have
  // no handler earlier in the list.
  std::string_view name;
  AfterCall (*before)(const ApiCall& call);
  // The state's mutex is held before the call and after it; this says whether during it too.
  bool excludes_others = false;
};

std::vector<ApiHandler> launch_handlers();
std::vector<ApiHandler> module_handlers();
std::vector<ApiHandler> graph_handlers();
std::vector<ApiHandler> transfer_handlers();
std::vector<ApiHandler> order_handlers();

// If the call has loaded a cubin, it is that of this kernel.
void tie_last_load_to(ProcessState& state, CUfunction function_or_kernel);

// For a call that adds a node to a stream's capture: gives the node the marks of this moment.
AfterCall mark_recorded_node(ProcessState& state, CUstream stream);

}  // namespace warpglass::inject
