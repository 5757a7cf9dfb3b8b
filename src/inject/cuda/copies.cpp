#include "inject/cuda/copies.h"

namespace warpglass::cuda {
namespace {

Surface surface_of(Driver& driver, const CopySide& side, CopyExtent extent) {
  require(extent.rows * extent.slices == 1 || side.row_pitch >= extent.row_bytes,
          static_cast<CUresult>(cudaErrorInvalidPitchValue));
  Surface surface = {side.address, MemoryKind::pageable, extent.rows > 1 ? side.row_pitch : 0,
                     extent.slices > 1 ? side.row_pitch * side.rows_of_slice : 0};
  const std::optional<live::LiveAllocation> found = driver.memory().allocation_at(side.address);
  if (!found) {
    require(side.address != 0 && !side.must_be_known && !live::MemorySpace::is_device_address(side.address));
    return surface;
  }
  using Wide = unsigned __int128;
  require(Wide{extent.slices - 1} * surface.slice_pitch + Wide{extent.rows - 1} * surface.row_pitch +
              extent.row_bytes <=
          found->end() - side.address);
  surface.memory = found->residence == live::Residence::pinned ? MemoryKind::pinned : MemoryKind::device;
  return surface;
}

}  // namespace

Copy describe(Driver& driver, const CopySide& to, const std::optional<CopySide>& from, CopyExtent extent,
              live::FillPattern pattern) {
  if (extent.row_bytes == 0 || extent.rows == 0 || extent.slices == 0) return {};
  require((to.address | to.row_pitch) % pattern.bytes == 0);
  return {{from ? std::optional(surface_of(driver, *from, extent)) : std::nullopt, surface_of(driver, to, extent),
           extent.row_bytes, extent.rows, extent.slices},
          pattern};
}

bool writes_device(cudaMemcpyKind kind) { return kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice; }
bool reads_device(cudaMemcpyKind kind) { return kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice; }

CopySide side_of(CUmemorytype type, const void* host, CUdeviceptr device, size_t row_pitch, size_t rows_of_slice) {
  if (type == CU_MEMORYTYPE_ARRAY) fail_as_lacking("a copy to or from a CUDA array");
  return {type == CU_MEMORYTYPE_HOST ? address_of(host) : device, type == CU_MEMORYTYPE_DEVICE, row_pitch,
          rows_of_slice};
}

Copy copy_of(Driver& driver, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  require(kind <= cudaMemcpyDefault, static_cast<CUresult>(cudaErrorInvalidMemcpyDirection));
  return describe(driver, {address_of(to), writes_device(kind)}, CopySide{address_of(from), reads_device(kind)},
                  {bytes});
}

Copy copy_of(Driver& driver, const cudaMemcpy3DParms* box) {
  require(box != nullptr);
  const auto side = [](cudaArray_t array, const cudaPitchedPtr& memory, bool is_device, cudaPos at) {
    const CUmemorytype type = array != nullptr ? CU_MEMORYTYPE_ARRAY
                              : is_device      ? CU_MEMORYTYPE_DEVICE
                                               : CU_MEMORYTYPE_UNIFIED;
    return side_of(type, nullptr, address_of(memory.ptr), memory.pitch, memory.ysize).moved_to(at.x, at.y, at.z);
  };
  return describe(driver, side(box->dstArray, box->dstPtr, writes_device(box->kind), box->dstPos),
                  side(box->srcArray, box->srcPtr, reads_device(box->kind), box->srcPos),
                  {box->extent.width, box->extent.height, box->extent.depth});
}

Copy copy_of(Driver& driver, const CUDA_MEMCPY3D* box) {
  require(box != nullptr);
  return describe(driver,
                  side_of(box->dstMemoryType, box->dstHost, box->dstDevice, box->dstPitch, box->dstHeight)
                      .moved_to(box->dstXInBytes, box->dstY, box->dstZ),
                  side_of(box->srcMemoryType, box->srcHost, box->srcDevice, box->srcPitch, box->srcHeight)
                      .moved_to(box->srcXInBytes, box->srcY, box->srcZ),
                  {box->WidthInBytes, box->Height, box->Depth});
}

Copy memset_of(Driver& driver, const CUDA_MEMSET_NODE_PARAMS* box) {
  require(box != nullptr && (box->elementSize == 1 || box->elementSize == 2 || box->elementSize == 4));
  return describe(driver, {box->dst, true, box->height > 1 ? box->pitch : 0}, std::nullopt,
                  {box->width * box->elementSize, box->height}, {box->value, box->elementSize});
}

}  // namespace warpglass::cuda
