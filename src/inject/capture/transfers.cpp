#include "inject/capture/transfers.h"

#include "capture/omitted.h"
#include "inject/capture/pointer_facts.h"

namespace warpglass::inject {
namespace {

Address box_address(CUmemorytype type, const void* host, CUdeviceptr device) {
  return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(host) : device;
}

Transfers::Side side_of_operand(const CUmemcpy3DOperand& operand, const CUextent3D& extent) {
  if (operand.type != CU_MEMCPY_OPERAND_TYPE_POINTER) return {CU_MEMORYTYPE_ARRAY};
  const auto& given = operand.op.ptr;
  const uint64_t row_pitch = given.rowLength != 0 ? given.rowLength : extent.width;
  return {CU_MEMORYTYPE_UNIFIED, given.ptr, row_pitch,
          row_pitch * (given.layerHeight != 0 ? given.layerHeight : extent.height)};
}

}  // namespace

std::optional<Surface> Transfers::surface_of(const Side& side, uint64_t rows, uint64_t slices) {
  Surface surface = {side.address, MemoryKind::device, rows > 1 ? side.row_pitch : 0,
                     slices > 1 ? side.slice_pitch : 0};
  if (side.type == CU_MEMORYTYPE_ARRAY) return surface;
  const PointerFacts facts(side.address);
  if (facts.on_peer(gpu_)) return std::nullopt;
  if (facts.on_host()) surface.memory = MemoryKind::pinned;
  // The driver may not know a module's variables by their address, so the call's word counts too.
  if (facts.type == 0 && side.type != CU_MEMORYTYPE_DEVICE) surface.memory = MemoryKind::pageable;
  touches_host_ |= surface.memory != MemoryKind::device;
  return surface;
}

void Transfers::copy(const Side& from, const Side& to, uint64_t row_bytes, uint64_t rows, uint64_t slices) {
  if (row_bytes == 0 || rows == 0 || slices == 0) return;
  const std::optional<Surface> source = surface_of(from, rows, slices);
  const std::optional<Surface> destination = surface_of(to, rows, slices);
  writes_pageable_ |= destination && destination->memory == MemoryKind::pageable;
  if (from.type == CU_MEMORYTYPE_ARRAY || to.type == CU_MEMORYTYPE_ARRAY) {
    left_out_.insert(omitted::kArrayCopies);
  } else if (!source || !destination) {
    left_out_.insert(omitted::kPeerCopies);
  } else if (source->memory != MemoryKind::device && destination->memory != MemoryKind::device) {
    left_out_.insert(omitted::kHostCopies);
  } else {
    kept_.push_back({source, *destination, row_bytes, rows, slices});
  }
}

void Transfers::copy(const CUDA_MEMCPY2D& box) {
  const Address from = box_address(box.srcMemoryType, box.srcHost, box.srcDevice);
  const Address to = box_address(box.dstMemoryType, box.dstHost, box.dstDevice);
  copy({box.srcMemoryType, from + box.srcY * box.srcPitch + box.srcXInBytes, box.srcPitch},
       {box.dstMemoryType, to + box.dstY * box.dstPitch + box.dstXInBytes, box.dstPitch}, box.WidthInBytes, box.Height);
}

template <class Box>
void Transfers::copy_box(const Box& box) {
  Side from = {box.srcMemoryType, box_address(box.srcMemoryType, box.srcHost, box.srcDevice), box.srcPitch,
               box.srcPitch * box.srcHeight};
  Side to = {box.dstMemoryType, box_address(box.dstMemoryType, box.dstHost, box.dstDevice), box.dstPitch,
             box.dstPitch * box.dstHeight};
  from.address += box.srcZ * from.slice_pitch + box.srcY * from.row_pitch + box.srcXInBytes;
  to.address += box.dstZ * to.slice_pitch + box.dstY * to.row_pitch + box.dstXInBytes;
  copy(from, to, box.WidthInBytes, box.Height, box.Depth);
}

void Transfers::copy(const CUDA_MEMCPY3D& box) { copy_box(box); }

void Transfers::copy(const CUDA_MEMCPY3D_PEER& box) { copy_box(box); }

void Transfers::copy(const CUDA_MEMCPY3D_BATCH_OP& operation) {
  const CUextent3D& extent = operation.extent;
  copy(side_of_operand(operation.src, extent), side_of_operand(operation.dst, extent), extent.width, extent.height,
       extent.depth);
}

void Transfers::set(const Side& to, uint64_t row_bytes, uint64_t rows) {
  if (row_bytes == 0 || rows == 0) return;
  if (const std::optional<Surface> destination = surface_of(to, rows, 1)) {
    kept_.push_back({std::nullopt, *destination, row_bytes, rows});
  } else {
    left_out_.insert(omitted::kPeerMemsets);
  }
}

void Transfers::read_node(CUgraphNode node, NodeKind kind) {
  if (kind == NodeKind::copy) {
    CUDA_MEMCPY3D box = {};
    check(driver().cuGraphMemcpyNodeGetParams(node, &box), "read a graph's copy");
    // In case a linear copy leaves these unset.
    box.Height = std::max<size_t>(box.Height, 1);
    box.Depth = std::max<size_t>(box.Depth, 1);
    return copy(box);
  }
  CUDA_MEMSET_NODE_PARAMS fill = {};
  check(driver().cuGraphMemsetNodeGetParams(node, &fill), "read a graph's memset");
  set({CU_MEMORYTYPE_DEVICE, fill.dst, fill.pitch}, fill.width * fill.elementSize, std::max<size_t>(fill.height, 1));
}

}  // namespace warpglass::inject
