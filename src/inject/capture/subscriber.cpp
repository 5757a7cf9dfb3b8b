#include "inject/capture/subscriber.h"

#include <cupti.h>
#include <dlfcn.h>

#include <cfenv>

#include "base/cuda_installations.h"
#include "base/error.h"
#include "inject/capture/graph_replay.h"

namespace warpglass::inject {
namespace {

// Newer drivers add functions, which a wildcard may then name.
constexpr CUpti_CallbackId kCallbackIds = 2048;

struct Route {
  ApiHandler handler;
  bool per_thread_stream = false;
};

Route routes[kCallbackIds];

// Of the call that this thread is in.
struct OpenCall {
  CUpti_CallbackId id;
  AfterCall after;
  std::unique_lock<std::mutex> lock;
};
thread_local OpenCall* open_call = nullptr;

// The emulator needs the default rounding and denormals, whatever the program has set.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_;
};

// With the state's mutex held.
void run_handler(ProcessState& state, const std::function<void()>& handler) {
  const OwnCalls calls;
  const DefaultArithmetic arithmetic;
  try {
    handler();
  } catch (const std::exception& error) {
    state.session.report_problem(error.what());
  }
}

void enter_call(ProcessState& state, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const Route& route = routes[id];
  OpenCall call = {id, {}, std::unique_lock(state.mutex)};
  Modules::forget_last_load();
  run_handler(state, [&] {
    call.after =
        route.handler.before({state, const_cast<void*>(data.functionParams), data.symbolName, route.per_thread_stream});
  });
  if (!call.after) return;
  if (!route.handler.excludes_others) call.lock.unlock();
  open_call = new OpenCall(std::move(call));
}

void leave_call(ProcessState& state, const CUpti_CallbackData& data) {
  const std::unique_ptr<OpenCall> call(std::exchange(open_call, nullptr));
  if (!call->lock) call->lock.lock();
  run_handler(state, [&] { std::exchange(call->after, {})(*static_cast<CUresult*>(data.functionReturnValue)); });
}

void on_driver_call(ProcessState& state, CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (entering && id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch &&
      serve_swap_trial(static_cast<cuGraphLaunch_params*>(const_cast<void*>(data.functionParams))->hGraph)) {
    return;
  }
  if (OwnCalls::in_progress()) return;
  if (entering && open_call == nullptr) enter_call(state, id, data);
  if (!entering && open_call != nullptr && open_call->id == id) leave_call(state, data);
}

void on_resource(ProcessState& state, CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto* const module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  const auto* const graph = static_cast<const CUpti_GraphData*>(data.resourceDescriptor);
  switch (id) {
    case CUPTI_CBID_RESOURCE_MODULE_LOADED:
      if (state.session.settings().dumps_graphs) return;
      return state.modules.loaded(data.context, module->moduleId, {module->pCubin, module->cubinSize});
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      return state.modules.unloaded(data.context, module->moduleId);
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      return state.forget_context(data.context);
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return state.node_marks.set(graph->node, state.node_marks.of(graph->originalNode));
    case CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING:
      return state.node_marks.set(graph->node, {});
    default:
      return;
  }
}

void on_callback(void* user_data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  ProcessState& state = *static_cast<ProcessState*>(user_data);
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_driver_call(state, id, *static_cast<const CUpti_CallbackData*>(data));
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) on_resource(state, id, *static_cast<const CUpti_ResourceData*>(data));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpglass: %s\n", error.what());
  }
}

void* open_cupti() {
  if (void* const library = load_cupti({"libcupti.so.13", "libcupti.so.12"}, WARPGLASS_CUDA_ROOT)) return library;
  throw InputError("libcupti.so was not found; run `pip install nvidia-cuda-cupti`, or set CUDA_HOME");
}

template <class Function>
Function* cupti_function(void* library, const char* name) {
  void* const function = dlsym(library, name);
  if (function == nullptr) throw InputError("libcupti.so lacks {}", name);
  return reinterpret_cast<Function*>(function);
}

Route route_for(std::string_view name, const std::vector<ApiHandler>& handlers) {
  const bool per_thread_stream = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (per_thread_stream) name = name.substr(0, name.rfind('_'));
  for (const ApiHandler& handler : handlers) {
    const bool is_prefix = handler.name.ends_with('*');
    if (is_prefix ? name.starts_with(handler.name.substr(0, handler.name.size() - 1)) : name == handler.name)
      return {handler, per_thread_stream};
  }
  return {};
}

}  // namespace

void subscribe(ProcessState& state) {
  driver();
  void* const library = open_cupti();
  auto* const enable = cupti_function<decltype(cuptiEnableCallback)>(library, "cuptiEnableCallback");
  auto* const name_of_id = cupti_function<decltype(cuptiGetCallbackName)>(library, "cuptiGetCallbackName");
  auto* const explain = cupti_function<decltype(cuptiGetResultString)>(library, "cuptiGetResultString");

  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result =
      cupti_function<decltype(cuptiSubscribe)>(library, "cuptiSubscribe")(&subscriber, on_callback, &state);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    throw InputError("another profiler has taken CUPTI; run without ncu, nsys, cuda-gdb or torch.profiler");
  if (result != CUPTI_SUCCESS) {
    const char* reason = nullptr;
    explain(result, &reason);
    throw InputError("CUPTI cannot be used: {}", reason != nullptr ? reason : "unknown error");
  }

  std::vector<ApiHandler> handlers = launch_handlers();
  for (const ApiHandler& handler : graph_handlers()) handlers.push_back(handler);
  if (!state.session.settings().dumps_graphs) {
    for (const ApiHandler& handler : module_handlers()) handlers.push_back(handler);
    for (const ApiHandler& handler : transfer_handlers()) handlers.push_back(handler);
    for (const ApiHandler& handler : order_handlers()) handlers.push_back(handler);
  }
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id) {
    const char* name = nullptr;
    if (name_of_id(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    routes[id] = route_for(name, handlers);
    if (routes[id].handler.before != nullptr) enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                    CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                                    CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
    enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

}  // namespace warpglass::inject
