#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "inject/capture/cuda_device.h"
#include "launch/cubin.h"
#include "launch/listing_cache.h"

namespace warpglass::inject {

// The machine code of the modules that the program has loaded.
//
// CUPTI hands over each cubin, but not the handle of its module, and two modules may hold kernels of one name. So a
// cubin is tied to the module that the same driver call returned or was asked about.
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

  // A launch with the function's code, line table and constants as they are after `catch_up`.
  // If it must be disassembled, so are the kernels that were launched last, on up to `threads` in all.
  Snapshot code_of(CUfunction function, const std::string& name, CudaDevice& device,
                   const std::function<void()>& catch_up, uint64_t threads);
  // Wanted or not: a warm-up shows which kernels the step will have.
  void note_launch(const std::string& kernel) { last_launches_[kernel] = ++launches_; }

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
  std::vector<std::string> likely_code(size_t most);

  std::mutex mutex_;  // never held during a driver call
  std::vector<std::shared_ptr<Module>> modules_;
  uint64_t loads_ = 0;
  ListingCache listings_;
  std::map<std::string, uint64_t> last_launches_;  // by name
  std::set<std::string> guessed_;
  uint64_t launches_ = 0;
};

}  // namespace warpglass::inject
