#pragma once

#include <memory>
#include <mutex>

#include "inject/capture/cuda_device.h"
#include "launch/cubin.h"

namespace warpglass::inject {

// The machine code of the modules that the program has loaded.
//
// CUPTI hands over each cubin, but not the handle of its module, and two modules may hold kernels of one name. So a
// cubin is tied to the module that the same driver call returned or launched from.
class Modules {
 public:
  // These two are safe on any thread, at any time.
  void loaded(CUcontext context, uint32_t id, std::string_view cubin);
  void unloaded(CUcontext context, uint32_t id);

  // A driver call of the program's begins on this thread.
  static void forget_last_load();
  static bool has_last_load();
  // The cubin that this thread last loaded belongs to `module`.
  void tie_last_load(CUmodule module);

  // A launch with the function's code, line table and constants as they are now.
  Snapshot code_of(CUfunction function, const std::string& name, CudaDevice& device);

 private:
  struct Kernel {
    LinkedKernel linked;
    std::string listing;
  };

  struct Module {
    CUcontext context = nullptr;
    uint32_t id = 0;
    uint64_t serial = 0;  // from 1, over all contexts
    CUmodule handle = nullptr;
    std::unique_ptr<Cubin> cubin;
    std::map<std::string, Kernel> kernels;
  };

  std::shared_ptr<Module> find(CUcontext context, CUmodule handle, const std::string& kernel);

  std::mutex mutex_;  // never held during a driver call
  std::vector<std::shared_ptr<Module>> modules_;
  uint64_t loads_ = 0;
};

}  // namespace warpglass::inject
