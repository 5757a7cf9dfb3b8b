// Describes copies and memsets. Each function throws Failure for memory that the driver would refuse.
#pragma once

#include "inject/cuda/driver.h"

namespace warpglass::cuda {

struct CopySide {
  Address address = 0;
  bool must_be_known = false;  // the call says that it is the GPU's
  uint64_t row_pitch = 0;
  uint64_t rows_of_slice = 0;

  CopySide moved_to(uint64_t x, uint64_t y, uint64_t z) const {
    return {address + x + (y + z * rows_of_slice) * row_pitch, must_be_known, row_pitch, rows_of_slice};
  }
};

struct CopyExtent {
  uint64_t row_bytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
};

// Without a source, it is a memset.
Copy describe(Driver& driver, const CopySide& to, const std::optional<CopySide>& from, CopyExtent extent,
              live::FillPattern pattern = {});
CopySide side_of(CUmemorytype type, const void* host, CUdeviceptr device, size_t row_pitch, size_t rows_of_slice);
bool writes_device(cudaMemcpyKind kind);
bool reads_device(cudaMemcpyKind kind);

Copy copy_of(Driver& driver, void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
Copy copy_of(Driver& driver, const cudaMemcpy3DParms* box);
Copy copy_of(Driver& driver, const CUDA_MEMCPY3D* box);
// The runtime's structure is laid out alike.
Copy memset_of(Driver& driver, const CUDA_MEMSET_NODE_PARAMS* box);

}  // namespace warpglass::cuda
