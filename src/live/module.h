#pragma once

#include "isa/program.h"
#include "launch/cubin.h"
#include "launch/listing_cache.h"
#include "live/memory_space.h"

namespace warpglass::live {

// A cubin with its variables in memory. Its kernels are linked and disassembled when they are first launched.
class LiveModule {
 public:
  // The memory must outlive this. Errors are InputErrors.
  LiveModule(MemorySpace& memory, std::string cubin, std::string source);
  LiveModule(const LiveModule&) = delete;
  LiveModule& operator=(const LiveModule&) = delete;
  ~LiveModule();

  const Cubin& cubin() const { return cubin_; }
  // The host can use it at the same address, as a __managed__ one needs.
  std::optional<AddressRange> variable(std::string_view name) const;
  uint64_t constant_bytes() const { return constants_.bytes; }
  // After all of the memory has been released at once.
  void forget_variables() { sections_.clear(); }

  struct Code {
    Snapshot launch;  // with what __constant__ variables hold now, and without a grid, arguments or memory
    const Program& program;
    bool launches_kernels;  // through the device runtime, which needs a real driver
  };
  // With more than one thread, other kernels are disassembled meanwhile. Any thread may call.
  Code code_of(const KernelInfo& kernel, int threads);

 private:
  struct Disassembled {
    Snapshot launch;
    Program program;
    bool launches_kernels;
  };

  MemorySpace& memory_;
  const Cubin cubin_;
  SectionAddresses sections_;
  AddressRange constants_;
  std::mutex mutex_;
  ListingCache listings_;
  std::map<std::string, Disassembled> kernels_;
};

// One launch of a kernel.
struct KernelCall {
  std::shared_ptr<LiveModule> module;
  std::shared_ptr<const KernelInfo> kernel;
  LaunchShape shape;
  std::string parameters;
};

}  // namespace warpglass::live
