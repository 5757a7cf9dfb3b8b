// Error checks, test data, tensor maps and the few PTX instructions that CUDA C++ has no words for.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                             \
  if (const int status = (call)) {                                              \
    std::fprintf(stderr, "%s:%d: CUDA error %d\n", __FILE__, __LINE__, status); \
    std::exit(1);                                                               \
  }

// Small numbers that repeat with a prime period, so that a capture of them is small.
inline float test_value(size_t at, int period) { return static_cast<int>(at % period * 37 % period) - period / 2; }

template <class T>
T* upload(size_t count, int period = 61, float scale = 1) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(test_value(i, period) * scale);
  T* on_device = nullptr;
  CHECK(cudaMalloc(&on_device, count * sizeof(T)));
  CHECK(cudaMemcpy(on_device, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  return on_device;
}

// Filled with 0xCD, so that a missing store shows.
template <class T>
T* fresh(size_t count) {
  T* on_device = nullptr;
  CHECK(cudaMalloc(&on_device, count * sizeof(T)));
  CHECK(cudaMemset(on_device, 0xCD, count * sizeof(T)));
  return on_device;
}

template <class T>
std::vector<T> download(const T* on_device, size_t count) {
  std::vector<T> values(count);
  CHECK(cudaMemcpy(values.data(), on_device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

// A dense tensor, innermost dimension first.
struct Tiling {
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  std::vector<cuuint32_t> steps = {1, 1, 1, 1, 1};

  std::vector<cuuint64_t> strides(size_t element_bytes) const {
    std::vector<cuuint64_t> result;
    for (const cuuint64_t size : sizes) result.push_back(element_bytes *= size);
    return result;
  }
};

template <class T>
CUtensorMap tensor_map(T* data, CUtensorMapDataType type, const Tiling& tiling) {
  CUtensorMap map;
  CHECK(cuTensorMapEncodeTiled(&map, type, tiling.sizes.size(), data, tiling.sizes.data(),
                               tiling.strides(sizeof(T)).data(), tiling.box.data(), tiling.steps.data(),
                               CU_TENSOR_MAP_INTERLEAVE_NONE, tiling.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                               tiling.fill));
  return map;
}

__device__ inline uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

struct Mbarrier {
  __device__ uint32_t address() const { return shared_address(this); }

  __device__ void init(uint32_t arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(address()), "r"(arrivals) : "memory");
  }
  __device__ void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory"); }
  __device__ void arrive_and_expect(uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes) : "memory");
  }
  __device__ void wait(uint32_t parity) {
    asm volatile("{.reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1; @!over bra again;}"
                 :
                 : "r"(address()), "r"(parity)
                 : "memory");
  }

  uint64_t word;
};

// How WGMMA finds a matrix in shared memory. The swizzle is 0 for none, or 1, 2 or 3 for 128, 64 or 32 bytes.
__device__ inline uint64_t matrix_descriptor(const void* start, uint32_t leading_bytes, uint32_t stride_bytes,
                                             uint64_t swizzle) {
  return (shared_address(start) & 0x3ffff) >> 4 | uint64_t{leading_bytes >> 4} << 16 |
         uint64_t{stride_bytes >> 4} << 32 | swizzle << 62;
}
