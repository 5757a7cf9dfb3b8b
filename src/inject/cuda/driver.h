// The state of CUDA in this process, and the frame around each call.
#pragma once

#include <mutex>
#include <set>

#include "base/error.h"
#include "inject/cuda/objects.h"

namespace warpglass::cuda {

// Thrown, and returned by the call.
struct Failure {
  CUresult code;
};

inline void require(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Failure{otherwise};
}

// For a result that the caller must want.
template <class T, class Value>
void put(T* result, const Value& value) {
  require(result != nullptr);
  *result = static_cast<T>(value);
}

template <class T, class Value>
void put_if_wanted(T* result, const Value& value) {
  if (result != nullptr) put(result, value);
}

// On stderr, and only the first time.
void tell_once(const std::string& message);
[[noreturn]] void fail_as_lacking(const std::string& what);

template <class Object>
class Handles {
 public:
  const std::shared_ptr<Object>& add(std::shared_ptr<Object> object) { return objects_[object.get()] = object; }
  Object* make(Object object = {}) { return add(std::make_shared<Object>(std::move(object))).get(); }
  bool contains(const void* handle) const { return objects_.contains(handle); }
  const std::shared_ptr<Object>& share(const void* handle) const {
    require(contains(handle), CUDA_ERROR_INVALID_HANDLE);
    return objects_.at(handle);
  }
  Object& operator[](const void* handle) const { return *share(handle); }
  void destroy(const void* handle) { require(objects_.erase(handle) != 0, CUDA_ERROR_INVALID_HANDLE); }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::map<const void*, std::shared_ptr<Object>> objects_;
};

class Driver {
 public:
  // Never destroyed, since programs call CUDA as they exit.
  static Driver& of_process();

  // Connects to the command at first.
  live::LiveGpu& gpu();
  live::MemorySpace& memory() { return gpu().memory(); }
  // PyTorch would go on to cuBLAS and cuDNN, so it is shown no GPU.
  static bool hides_gpu();

  // Takes the default streams too.
  CUstream_st& stream(CUstream handle);
  CUstream make_stream(StreamId::Kind kind, int priority = 0);
  // Adds the work to the stream's capture, or else carries it out.
  void submit(CUstream handle, Work work);
  // Launches, copies and host calls.
  SaveNode carry_out(const Work& work);

  void host_waits_for(const Waits& work);
  void host_waits_for(CUstream handle);
  void host_waits_for_all() { host_waits_for(gpu().order().work_of(ContextId{})); }
  void flush_printed();
  void reset();

  // Takes a handle, or the host's stub of a kernel.
  CUfunc_st& function(const void* handle);
  CUfunction function_named(CUmod_st& module, const std::string& name);
  live::LiveModule& load(CUmod_st& module);
  AddressRange variable(const void* shadow);

  std::recursive_mutex mutex;
  CUresult fault = CUDA_SUCCESS;  // of a kernel; as on a GPU, every later call fails with it
  CUctx_st primary_context;
  Handles<CUctx_st> contexts;
  Handles<CUstream_st> streams;
  Handles<CUevent_st> events;
  Handles<CUgraph_st> graphs;
  Handles<CUgraphExec_st> executables;
  Handles<CUmod_st> modules;
  Handles<CUlinkState_st> links;
  Handles<CUmemPoolHandle_st> pools;
  std::map<const void*, CUfunction> functions;  // by their handles and by their stubs
  std::map<const void*, std::pair<CUmodule, std::string>> variables;
  std::map<Address, std::weak_ptr<const Address>> graph_memory;
  std::set<std::shared_ptr<const Address>> unfreed_graph_memory;
  std::map<CUlimit, size_t> limits;

 private:
  SaveNode run_kernel(const Launch& launch);

  std::unique_ptr<live::LiveGpu> gpu_;
  CUstream_st legacy_stream_ = {{0, StreamId::Kind::legacy}};
  uint64_t made_streams_ = 0;
  std::string printed_;  // by kernels, since the host last waited
};

// Set during a call from code that was compiled with `--default-stream per-thread`.
extern thread_local bool defaults_to_thread_stream;

// Of the exception that is being handled.
CUresult code_of_failure();
// Makes it the thread's last error, unless it is none.
cudaError_t noted(CUresult code);

// For a call that works after a kernel's fault.
template <class Body>
CUresult query(Body body) {
  Driver& driver = Driver::of_process();
  const std::lock_guard lock(driver.mutex);
  try {
    body(driver);
    return CUDA_SUCCESS;
  } catch (...) {
    return code_of_failure();
  }
}

template <class Body>
CUresult call(Body body) {
  return query([&](Driver& driver) {
    driver.gpu();
    require(driver.fault == CUDA_SUCCESS, driver.fault);
    body(driver);
  });
}

template <class Body>
cudaError_t runtime_call(Body body) {
  return noted(call(body));
}

// For a call that changes nothing that we model.
inline CUresult accept() {
  return call([](Driver&) {});
}

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline CUdeviceptr* as_addresses(void** pointers) { return reinterpret_cast<CUdeviceptr*>(pointers); }

}  // namespace warpglass::cuda
