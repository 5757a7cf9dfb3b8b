// Device, managed and pinned memory.
#include "capture/omitted.h"
#include "inject/cuda/graphs.h"

using namespace warpglass;
using namespace warpglass::cuda;
using live::Residence;

namespace {

constexpr size_t kPitchAlignment = 512;

CUresult allocate(CUdeviceptr* address, size_t bytes, Residence residence) {
  return call([&](Driver& driver) {
    put(address, 0);
    if (bytes != 0) *address = driver.memory().allocate(bytes, residence).address;
    if (residence == Residence::managed)
      driver.gpu().timekeeper().leave_out("managed allocations, whose page faults and migrations are left out");
  });
}

void release(Driver& driver, Address address, bool is_pinned) {
  if (address == 0) return;
  if (const auto of_graph = driver.graph_memory.find(address); of_graph != driver.graph_memory.end())
    return require(driver.unfreed_graph_memory.erase(of_graph->second.lock()) != 0);
  const std::optional<live::LiveAllocation> found = driver.memory().allocation_at(address);
  require(found && found->address == address && !found->is_borrowed &&
          (found->residence == Residence::pinned) == is_pinned);
  driver.memory().release(address);
}

CUresult wait_and_release(Address address, bool is_pinned) {
  return call([&](Driver& driver) {
    if (address != 0) driver.host_waits_for_all();
    release(driver, address, is_pinned);
  });
}

live::LiveAllocation known_allocation(Driver& driver, Address address, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  const std::optional<live::LiveAllocation> found = driver.memory().allocation_at(address);
  if (!found) throw Failure{otherwise};
  return *found;
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return bytes != 0 ? allocate(address, bytes, Residence::device) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned) {
  return allocate(address, bytes, Residence::managed);
}
CUresult cuMemAllocHost(void** pointer, size_t bytes) {
  return allocate(as_addresses(pointer), bytes, Residence::pinned);
}
CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned) { return cuMemAllocHost(pointer, bytes); }
CUresult cuMemFree(CUdeviceptr address) { return wait_and_release(address, false); }
CUresult cuMemFreeHost(void* pointer) { return wait_and_release(address_of(pointer), true); }

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t row_bytes, size_t rows, unsigned) {
  size_t bytes = 0;
  if (pitch == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *pitch = round_up(row_bytes, kPitchAlignment);
  return __builtin_mul_overflow(*pitch, rows, &bytes) ? CUDA_ERROR_OUT_OF_MEMORY
                                                      : allocate(address, bytes, Residence::device);
}

CUresult cuMemHostRegister(void* pointer, size_t bytes, unsigned) {
  return call([&](Driver& driver) {
    require(pointer != nullptr && bytes != 0);
    require(driver.memory().borrow_as_pinned({static_cast<char*>(pointer), bytes}).has_value(),
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return call([&](Driver& driver) {
    const live::LiveAllocation found =
        known_allocation(driver, address_of(pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    require(found.is_borrowed && found.address == address_of(pointer));
    driver.memory().release(found.address);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned) {
  return call([&](Driver& driver) {
    require(known_allocation(driver, address_of(pointer)).residence != Residence::device);
    put(address, address_of(pointer));
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call([&](Driver& driver) {
    put_if_wanted(free, driver.memory().free_bytes());
    put_if_wanted(total, driver.memory().capacity());
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return call([&](Driver& driver) {
    const live::LiveAllocation found = known_allocation(driver, address, CUDA_ERROR_NOT_FOUND);
    put_if_wanted(start, found.address);
    put_if_wanted(bytes, found.bytes);
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call([&](Driver& driver) {
    const live::LiveAllocation found = known_allocation(driver, address);
    auto* const narrow = static_cast<unsigned*>(value);
    auto* const wide = static_cast<uint64_t*>(value);
    switch (attribute) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return put(narrow, found.residence == Residence::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
      case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return put(narrow, found.residence == Residence::managed);
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return put(narrow, 0);
      case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        require(found.residence != Residence::device);
        [[fallthrough]];
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return put(wide, address);
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return put(wide, found.address);
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return put(wide, found.bytes);
      case CU_POINTER_ATTRIBUTE_CONTEXT:
        return put(wide, address_of(&driver.primary_context));
      default:
        fail_as_lacking(fmt::format("cuPointerGetAttribute of attribute {}", static_cast<int>(attribute)));
    }
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return call([&](Driver& driver) {
    put(address, 0);
    if (bytes == 0) return;
    if (!driver.stream(stream).point.is_active())
      return put(address, driver.memory().allocate(bytes, Residence::device).address);
    const GraphMemory memory = graph_allocation(driver, bytes);
    *address = *memory.address;
    driver.submit(stream, memory);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return call([&](Driver& driver) {
    if (!driver.stream(stream).point.is_active()) return release(driver, address, false);
    if (address != 0) driver.submit(stream, graph_release(driver, address));
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool, CUstream stream) {
  return cuMemAllocAsync(address, bytes, stream);
}
CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps*) {
  return call([&](Driver& driver) { put(pool, driver.pools.make()); });
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call([&](Driver& driver) { driver.pools.destroy(pool); });
}
CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) { return accept(); }

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice) {
  return call([&](Driver& driver) {
    static const CUmemoryPool kDefault = driver.pools.make();
    put(pool, kDefault);
  });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) { return cuDeviceGetDefaultMemPool(pool, device); }

// The attributes before the release threshold have 32 bits.
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&](Driver& driver) {
    require(value != nullptr);
    driver.pools[pool].attributes[attribute] =
        attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? *static_cast<int*>(value) : *static_cast<uint64_t*>(value);
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&](Driver& driver) {
    if (attribute > CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) fail_as_lacking("asking how much of a memory pool is in use");
    const uint64_t chosen = driver.pools[pool].attributes[attribute];
    attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? put(static_cast<int*>(value), chosen)
                                                  : put(static_cast<uint64_t*>(value), chosen);
  });
}

CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUmemLocation) { return accept(); }
CUresult cuStreamAttachMemAsync(CUstream, CUdeviceptr, size_t, unsigned) { return accept(); }

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t, CUmemLocation, unsigned, CUstream) {
  return call([&](Driver& driver) {
    require(known_allocation(driver, address).residence == Residence::managed);
    driver.gpu().timekeeper().leave_out(omitted::kPrefetches);
  });
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return noted(allocate(as_addresses(pointer), bytes, Residence::device));
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  return noted(cuMemAllocManaged(as_addresses(pointer), bytes, flags));
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return noted(cuMemAllocHost(pointer, bytes)); }
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }
cudaError_t cudaFree(void* pointer) { return noted(cuMemFree(address_of(pointer))); }
cudaError_t cudaFreeHost(void* pointer) { return noted(cuMemFreeHost(pointer)); }
cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return noted(cuMemHostRegister(pointer, bytes, flags));
}
cudaError_t cudaHostUnregister(void* pointer) { return noted(cuMemHostUnregister(pointer)); }
cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned flags) {
  return noted(cuMemHostGetDevicePointer(as_addresses(device), host, flags));
}
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return noted(cuMemGetInfo(free, total)); }
cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  return noted(cuMemAllocPitch(as_addresses(pointer), pitch, row_bytes, rows, 4));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  if (memory == nullptr) return noted(CUDA_ERROR_INVALID_VALUE);
  *memory = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call([&](Driver& driver) {
    auto* const same = const_cast<void*>(pointer);
    const std::optional<live::LiveAllocation> found = driver.memory().allocation_at(address_of(pointer));
    if (!found)
      return put(attributes, cudaPointerAttributes{cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same});
    if (found->residence == Residence::device)
      return put(attributes, cudaPointerAttributes{cudaMemoryTypeDevice, 0, same});
    put(attributes,
        cudaPointerAttributes{found->residence == Residence::pinned ? cudaMemoryTypeHost : cudaMemoryTypeManaged, 0,
                              same, same});
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  return noted(cuMemAllocAsync(as_addresses(pointer), bytes, stream));
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t, cudaStream_t stream) {
  return cudaMallocAsync(pointer, bytes, stream);
}
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return noted(cuMemFreeAsync(address_of(pointer), stream));
}
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return noted(cuDeviceGetDefaultMemPool(pool, device));
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return noted(cuMemPoolCreate(pool, nullptr));
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return noted(cuMemPoolDestroy(pool)); }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return noted(accept()); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return noted(cuMemPoolSetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value));
}
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return noted(cuMemPoolGetAttribute(pool, static_cast<CUmemPool_attribute>(attribute), value));
}
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) { return noted(accept()); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) { return noted(accept()); }
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation, unsigned flags,
                                 cudaStream_t stream) {
  return noted(cuMemPrefetchAsync(address_of(pointer), bytes, {}, flags, stream));
}
