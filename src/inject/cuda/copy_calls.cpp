// Every form of copy and memset.
#include "inject/cuda/copies.h"

using namespace warpglass;
using namespace warpglass::cuda;

namespace {

// Where a call puts its work: on a stream, or on the default one with the rules of a call that is not asynchronous.
struct CopyQueue {
  CUstream stream = nullptr;
  bool is_async = false;
};

CopyQueue on(CUstream stream) { return {stream, true}; }

template <class Describe>
CUresult issue(CopyQueue queue, Describe describe_copy) {
  return call([&](Driver& driver) {
    const Copy copy = describe_copy(driver);
    const Transfer& transfer = copy.transfer;
    driver.submit(queue.stream, copy);
    const bool touches_host = transfer.destination.memory != MemoryKind::device ||
                              (transfer.source && transfer.source->memory != MemoryKind::device);
    const bool blocks_host = transfer.destination.memory == MemoryKind::pageable || (!queue.is_async && touches_host);
    if (blocks_host && !driver.stream(queue.stream).point.is_active()) driver.host_waits_for(queue.stream);
  });
}

CUresult copy_bytes(CopyQueue queue, Address to, Address from, size_t bytes, cudaMemcpyKind kind) {
  return issue(queue, [&](Driver& driver) {
    return copy_of(driver, reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes, kind);
  });
}

template <class Box>
CUresult copy_box(CopyQueue queue, const Box* box) {
  return issue(queue, [&](Driver& driver) { return copy_of(driver, box); });
}

CUresult copy_rows(CopyQueue queue, const CUDA_MEMCPY2D* rows) {
  return issue(queue, [&](Driver& driver) {
    require(rows != nullptr);
    return describe(driver,
                    side_of(rows->dstMemoryType, rows->dstHost, rows->dstDevice, rows->dstPitch, 0)
                        .moved_to(rows->dstXInBytes, rows->dstY, 0),
                    side_of(rows->srcMemoryType, rows->srcHost, rows->srcDevice, rows->srcPitch, 0)
                        .moved_to(rows->srcXInBytes, rows->srcY, 0),
                    {rows->WidthInBytes, rows->Height});
  });
}

cudaError_t copy_rows(CopyQueue queue, void* to, size_t to_pitch, const void* from, size_t from_pitch,
                      CopyExtent extent, cudaMemcpyKind kind) {
  return noted(issue(queue, [&](Driver& driver) {
    return describe(driver, {address_of(to), writes_device(kind), to_pitch},
                    CopySide{address_of(from), reads_device(kind), from_pitch}, extent);
  }));
}

cudaError_t copy_peer_box(CopyQueue queue, const cudaMemcpy3DPeerParms* peer) {
  if (peer == nullptr) return noted(CUDA_ERROR_INVALID_VALUE);
  const cudaMemcpy3DParms box = {peer->srcArray, peer->srcPos, peer->srcPtr, peer->dstArray,
                                 peer->dstPos,   peer->dstPtr, peer->extent, cudaMemcpyDeviceToDevice};
  return noted(copy_box(queue, &box));
}

CUresult copy_box_of_batch(CUstream stream, const CUDA_MEMCPY3D_BATCH_OP& copy) {
  const auto side = [&](const CUmemcpy3DOperand& operand) {
    const auto& memory = operand.op.ptr;
    return side_of(operand.type == CU_MEMCPY_OPERAND_TYPE_POINTER ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_ARRAY,
                   nullptr, memory.ptr, memory.rowLength != 0 ? memory.rowLength : copy.extent.width,
                   memory.layerHeight != 0 ? memory.layerHeight : copy.extent.height);
  };
  return issue(on(stream), [&](Driver& driver) {
    return describe(driver, side(copy.dst), side(copy.src), {copy.extent.width, copy.extent.height, copy.extent.depth});
  });
}

cudaError_t copy_symbol(CopyQueue queue, bool writes, const void* symbol, size_t offset, const void* other,
                        size_t bytes, cudaMemcpyKind kind) {
  return noted(issue(queue, [&](Driver& driver) {
    const AddressRange variable = driver.variable(symbol);
    require(offset <= variable.bytes && bytes <= variable.bytes - offset);
    void* const own = reinterpret_cast<void*>(variable.address + offset);
    return writes ? copy_of(driver, own, other, bytes, kind)
                  : copy_of(driver, const_cast<void*>(other), own, bytes, kind);
  }));
}

template <class Element>
CUresult fill(CopyQueue queue, Address to, size_t pitch, Element value, size_t width, size_t rows) {
  const CUDA_MEMSET_NODE_PARAMS box = {to, pitch, value, sizeof value, width, rows};
  return issue(queue, [&](Driver& driver) { return memset_of(driver, &box); });
}

cudaError_t fill_box(CopyQueue queue, cudaPitchedPtr to, int value, cudaExtent extent) {
  return noted(issue(queue, [&](Driver& driver) {
    return describe(driver, {address_of(to.ptr), true, to.pitch, to.ysize}, std::nullopt,
                    {extent.width, extent.height, extent.depth}, {static_cast<uint8_t>(value)});
  }));
}

}  // namespace

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_bytes({}, to, from, bytes, cudaMemcpyDefault);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy_bytes({}, to, address_of(from), bytes, cudaMemcpyHostToDevice);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy_bytes({}, address_of(to), from, bytes, cudaMemcpyDeviceToHost);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_bytes({}, to, from, bytes, cudaMemcpyDeviceToDevice);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* rows) { return copy_rows({}, rows); }
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* rows) { return copy_rows({}, rows); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* box) { return copy_box({}, box); }
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(on(stream), to, from, bytes, cudaMemcpyDefault);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy_bytes(on(stream), to, address_of(from), bytes, cudaMemcpyHostToDevice);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(on(stream), address_of(to), from, bytes, cudaMemcpyDeviceToHost);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_bytes(on(stream), to, from, bytes, cudaMemcpyDeviceToDevice);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* rows, CUstream stream) { return copy_rows(on(stream), rows); }
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* box, CUstream stream) { return copy_box(on(stream), box); }

CUresult cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* bytes, size_t count, CUmemcpyAttributes*,
                            size_t*, size_t, CUstream stream) {
  CUresult result = CUDA_SUCCESS;
  for (size_t copy = 0; copy < count && result == CUDA_SUCCESS; ++copy)
    result = cuMemcpyAsync(to[copy], from[copy], bytes[copy], stream);
  return result;
}

CUresult cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long, CUstream stream) {
  CUresult result = CUDA_SUCCESS;
  for (const CUDA_MEMCPY3D_BATCH_OP& copy : std::span(copies, count)) {
    if (result == CUDA_SUCCESS) result = copy_box_of_batch(stream, copy);
  }
  return result;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) { return fill({}, to, 0, value, count, 1); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(on(stream), to, 0, value, count, 1);
}
CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t rows) {
  return fill({}, to, pitch, value, width, rows);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t rows,
                           CUstream stream) {
  return fill(on(stream), to, pitch, value, width, rows);
}
CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) { return fill({}, to, 0, value, count, 1); }
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(on(stream), to, 0, value, count, 1);
}
CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t rows) {
  return fill({}, to, pitch, value, width, rows);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t rows,
                            CUstream stream) {
  return fill(on(stream), to, pitch, value, width, rows);
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) { return fill({}, to, 0, value, count, 1); }
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(on(stream), to, 0, value, count, 1);
}
CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows) {
  return fill({}, to, pitch, value, width, rows);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows, CUstream stream) {
  return fill(on(stream), to, pitch, value, width, rows);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return noted(copy_bytes({}, address_of(to), address_of(from), bytes, kind));
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return noted(copy_bytes(on(stream), address_of(to), address_of(from), bytes, kind));
}
cudaError_t cudaMemcpyPeer(void* to, int, const void* from, int, size_t bytes) {
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}
cudaError_t cudaMemcpyPeerAsync(void* to, int, const void* from, int, size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes, size_t rows,
                         cudaMemcpyKind kind) {
  return copy_rows({}, to, to_pitch, from, from_pitch, {row_bytes, rows}, kind);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                              size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(on(stream), to, to_pitch, from, from_pitch, {row_bytes, rows}, kind);
}
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) { return noted(copy_box({}, box)); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t stream) {
  return noted(copy_box(on(stream), box));
}
cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) { return copy_peer_box({}, box); }
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t stream) {
  return copy_peer_box(on(stream), box);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copy_symbol({}, true, symbol, offset, from, bytes, kind);
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return copy_symbol({}, false, symbol, offset, to, bytes, kind);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(on(stream), true, symbol, offset, from, bytes, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(on(stream), false, symbol, offset, to, bytes, kind);
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* bytes, size_t count,
                                 cudaMemcpyAttributes*, size_t*, size_t, cudaStream_t stream) {
  return noted(cuMemcpyBatchAsync(as_addresses(const_cast<void**>(to)), as_addresses(const_cast<void**>(from)),
                                  const_cast<size_t*>(bytes), count, nullptr, nullptr, 0, stream));
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                   cudaStream_t stream) {
  return noted(cuMemcpy3DBatchAsync(count, reinterpret_cast<CUDA_MEMCPY3D_BATCH_OP*>(copies), flags, stream));
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return noted(cuMemsetD8(address_of(to), value, bytes)); }
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return noted(cuMemsetD8Async(address_of(to), value, bytes, stream));
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return noted(cuMemsetD2D8(address_of(to), pitch, value, row_bytes, rows));
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t row_bytes, size_t rows, cudaStream_t stream) {
  return noted(cuMemsetD2D8Async(address_of(to), pitch, value, row_bytes, rows, stream));
}
cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) { return fill_box({}, to, value, extent); }
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return fill_box(on(stream), to, value, extent);
}
