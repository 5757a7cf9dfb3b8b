#include "inject/capture/cuda_device.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/error.h"
#include "inject/capture/pointer_facts.h"

namespace warpglass::inject {
namespace {

constexpr size_t kMostHostCopies = 4096;
constexpr unsigned kChecksumThreads = 512;
constexpr uint64_t kMostChecksumBlocks = 512;

// Adds each word of [first, end) times its checksum_weight() to `total`. As PTX, it needs no compiler to build.
constexpr const char* kChecksumPtx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .global .align 8 .u64 total;
.visible .entry warpglass_checksum(.param .u64 first, .param .u64 end) {
  .reg .pred done;
  .reg .u32 block, blocks, thread, threads;
  .reg .u64 at, stop, step, sum, word, weight, high;
  mov.u32 block, %ctaid.x;
  mov.u32 blocks, %nctaid.x;
  mov.u32 thread, %tid.x;
  mov.u32 threads, %ntid.x;
  mad.lo.u32 thread, block, threads, thread;
  mul.lo.u32 threads, blocks, threads;
  ld.param.u64 at, [first];
  ld.param.u64 stop, [end];
  mad.wide.u32 at, thread, 4, at;
  mul.wide.u32 step, threads, 4;
  mov.u64 sum, 0;
next_word:
  setp.ge.u64 done, at, stop;
  @done bra finish;
  ld.global.u32 word, [at];
  mul.lo.u64 weight, at, 0x9e3779b97f4a7c15;
  shr.u64 high, weight, 29;
  xor.b64 weight, weight, high;
  or.b64 weight, weight, 1;
  mad.lo.u64 sum, word, weight, sum;
  add.u64 at, at, step;
  bra next_word;
finish:
  red.global.add.u64 [total], sum;
  ret;
})";

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "ask about the GPU");
  return value;
}

// 0 if the driver does not say.
uint32_t sms_of(CUcontext context) {
  CUdevResource resource = {};
  const bool is_known = driver().cuCtxGetDevResource != nullptr &&
                        driver().cuCtxGetDevResource(context, &resource, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS;
  return is_known ? resource.sm.smCount : 0;
}

}  // namespace

CudaDevice::CudaDevice(CUcontext context) : context_(context) {
  const OwnCalls calls(context_);
  CUdevice device = 0;
  check(driver().cuCtxGetDevice(&device), "find the GPU");
  char name[256] = {};
  check(driver().cuDeviceGetName(name, sizeof name - 1, device), "ask about the GPU");
  info_ = {device, name,
           10 * device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
           device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
  if (const uint32_t sms = sms_of(context_); sms != 0 && std::cmp_less(sms, info_.sms)) {
    static std::atomic<uint64_t> green_contexts = 0;
    share_ = sms;
    green_number_ = ++green_contexts;
  }
}

CUstream CudaDevice::own_stream() {
  if (stream_ == nullptr) {
    const OwnCalls calls(context_);
    check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
  }
  return stream_;
}

std::optional<Allocation> CudaDevice::allocation_at(Address address) {
  const OwnCalls calls(context_);
  const PointerFacts facts(address);
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (driver().cuMemGetAddressRange(&start, &bytes, address) == CUDA_SUCCESS && address - start < bytes)
    return Allocation{{start, bytes}, facts.on_device(), facts.on_host(), facts.on_peer(info_.ordinal)};
  if (facts.type == CU_MEMORYTYPE_HOST && address - facts.range.address < facts.range.bytes)
    return Allocation{facts.range, false, facts.on_host()};
  for (auto variable = variables_.rbegin(); variable != variables_.rend(); ++variable) {
    if (address - variable->address < variable->bytes) return Allocation{*variable, false};
  }
  return std::nullopt;
}

void CudaDevice::read(Address address, std::span<char> into) {
  const OwnCalls calls(context_);
  check(driver().cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(into.data()), address, into.size(), own_stream()),
        "read the GPU's memory");
  check(driver().cuStreamSynchronize(own_stream()), "read the GPU's memory");
}

void CudaDevice::load_checksum_kernel() {
  constexpr const char* kAction = "load the checksum kernel";
  CUmodule module = nullptr;
  size_t bytes = 0;
  check(driver().cuModuleLoadData(&module, kChecksumPtx), kAction);
  check(driver().cuModuleGetGlobal(&checksum_total_, &bytes, module, "total"), kAction);
  check(driver().cuModuleGetFunction(&checksum_kernel_, module, "warpglass_checksum"), kAction);
}

std::optional<uint64_t> CudaDevice::checksum(AddressRange words) {
  if (!checksum_problem_.empty()) return std::nullopt;
  const OwnCalls calls(context_);
  uint64_t total = 0;
  try {
    if (checksum_kernel_ == nullptr) load_checksum_kernel();
    Address end = words.end();
    void* parameters[] = {&words.address, &end};
    const unsigned blocks = std::min(divide_up<uint64_t>(words.bytes, 64 * kChecksumThreads), kMostChecksumBlocks);
    check(driver().cuMemsetD8Async(checksum_total_, 0, sizeof total, own_stream()), "clear a checksum");
    check(driver().cuLaunchKernel(checksum_kernel_, blocks, 1, 1, kChecksumThreads, 1, 1, 0, own_stream(), parameters,
                                  nullptr),
          "launch the checksum kernel");
  } catch (const KernelError& error) {
    checksum_problem_ = fmt::format("{}; a store that the emulator misses may go unseen", error.what());
    return std::nullopt;
  }
  read(checksum_total_, {reinterpret_cast<char*>(&total), sizeof total});
  return total;
}

void CudaDevice::add_variable(AddressRange variable) {
  std::erase_if(variables_, [&](const AddressRange& known) { return known.address == variable.address; });
  variables_.push_back(variable);
}

void CudaDevice::note_host_copy(AddressRange destination) {
  if (host_copies_.size() == kMostHostCopies) host_copies_.erase(host_copies_.begin());
  host_copies_.push_back(destination);
}

std::vector<AddressRange> CudaDevice::take_host_copies() { return std::exchange(host_copies_, {}); }

}  // namespace warpglass::inject
