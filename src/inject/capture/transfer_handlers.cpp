// Copies and memsets.
#include <cupti.h>

#include "capture/omitted.h"
#include "inject/capture/api_call.h"
#include "inject/capture/pointer_facts.h"

namespace warpglass::inject {
namespace {

constexpr CUmemorytype kHost = CU_MEMORYTYPE_HOST;
constexpr CUmemorytype kDevice = CU_MEMORYTYPE_DEVICE;
constexpr CUmemorytype kArray = CU_MEMORYTYPE_ARRAY;
constexpr CUmemorytype kAnywhere = CU_MEMORYTYPE_UNIFIED;

// Only the asynchronous forms take a stream.
template <class Parameters>
constexpr bool kIsAsync = requires(Parameters given) {
  given.hStream;
};

template <class Parameters>
CUstream stream_of_call(const ApiCall& api) {
  if constexpr (kIsAsync<Parameters>) return api.stream(api.as<Parameters>().hStream);
  return api.stream(nullptr);
}

AfterCall before_transfers(ProcessState& state, CUstream handle, NodeKind kind, bool is_async,
                           const std::function<void(Transfers&)>& describe) {
  const std::optional<Queue> queue = state.queue_of(handle);
  if (!queue) return is_being_captured(handle) ? mark_recorded_node(state, handle) : AfterCall();
  const OwnCalls calls(queue->device->context());
  Transfers transfers(queue->device->info().ordinal);
  describe(transfers);
  if (transfers.empty()) return {};
  return [&state, stream = queue->stream, device = queue->device->info(), kind, is_async, transfers](CUresult& result) {
    if (result != CUDA_SUCCESS) return;
    const Scope scope = current_scope();
    state.order.issue(stream, kind, [&](Node node) {
      return state.session.consider_transfer(kind, scope) &&
             state.save_transfers(transfers, std::move(node), scope, device);
    });
    if (transfers.blocks_host(is_async)) state.order.host_waited(state.order.work_of(stream));
  };
}

template <class Parameters, class Describe>
AfterCall before_described(const ApiCall& api, NodeKind kind, Describe describe) {
  return before_transfers(api.state, stream_of_call<Parameters>(api), kind, kIsAsync<Parameters>,
                          [&](Transfers& transfers) { describe(transfers, api.as<Parameters>()); });
}

// Every form that this serves is laid out as cuMemcpy or cuMemcpyAsync.
template <class Parameters, CUmemorytype kFrom, CUmemorytype kTo>
AfterCall before_linear_copy(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [&](Transfers& transfers, const Parameters& given) {
    transfers.copy({kFrom, given.src}, {kTo, given.dst}, given.ByteCount);
    if (given.ByteCount > 0 && PointerFacts(given.dst).on_device() && !PointerFacts(given.src).on_device())
      api.state.device_of(context_of(stream_of_call<Parameters>(api))).note_host_copy({given.dst, given.ByteCount});
  });
}

template <class Parameters>
AfterCall before_peer_copy(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [](Transfers& transfers, const Parameters& given) {
    transfers.copy({kDevice, given.srcDevice}, {kDevice, given.dstDevice}, given.ByteCount);
  });
}

template <class Parameters>
AfterCall before_array_copy(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [](Transfers& transfers, const Parameters& given) {
    Transfers::Side from = {kArray};
    Transfers::Side to = {kArray};
    if constexpr (requires { given.srcHost; }) from = {kHost, reinterpret_cast<Address>(given.srcHost)};
    if constexpr (requires { given.dstHost; }) to = {kHost, reinterpret_cast<Address>(given.dstHost)};
    transfers.copy(from, to, given.ByteCount);
  });
}

template <class Parameters>
AfterCall before_box_copy(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [](Transfers& transfers, const Parameters& given) {
    if (given.pCopy != nullptr) transfers.copy(*given.pCopy);
  });
}

template <class Parameters>
AfterCall before_linear_batch(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [](Transfers& transfers, const Parameters& given) {
    if (given.srcs == nullptr || given.dsts == nullptr || given.sizes == nullptr) return;
    for (size_t i = 0; i < given.count; ++i)
      transfers.copy({kAnywhere, given.srcs[i]}, {kAnywhere, given.dsts[i]}, given.sizes[i]);
  });
}

template <class Parameters>
AfterCall before_box_batch(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::copy, [](Transfers& transfers, const Parameters& given) {
    for (size_t i = 0; i < given.numOps && given.opList != nullptr; ++i) transfers.copy(given.opList[i]);
  });
}

template <class Parameters, uint64_t kElementBytes>
AfterCall before_memset(const ApiCall& api) {
  return before_described<Parameters>(api, NodeKind::memset, [](Transfers& transfers, const Parameters& given) {
    if constexpr (requires { given.dstPitch; }) {
      transfers.set({kDevice, given.dstDevice, given.dstPitch}, given.Width * kElementBytes, given.Height);
    } else {
      transfers.set({kDevice, given.dstDevice}, given.N * kElementBytes);
    }
  });
}

AfterCall before_unknown_transfer(const ApiCall& api) {
  api.state.session.omit_if_wanted(omitted::kUnknownTransfers, current_scope());
  return {};
}

}  // namespace

std::vector<ApiHandler> transfer_handlers() {
  using Sync = cuMemcpy_params;
  using Async = cuMemcpyAsync_params;
  std::vector<ApiHandler> handlers = {{"cuMemcpy", before_linear_copy<Sync, kAnywhere, kAnywhere>},
                                      {"cuMemcpyHtoD_v2", before_linear_copy<Sync, kHost, kDevice>},
                                      {"cuMemcpyDtoH_v2", before_linear_copy<Sync, kDevice, kHost>},
                                      {"cuMemcpyDtoD_v2", before_linear_copy<Sync, kDevice, kDevice>},
                                      {"cuMemcpyAsync", before_linear_copy<Async, kAnywhere, kAnywhere>},
                                      {"cuMemcpyHtoDAsync_v2", before_linear_copy<Async, kHost, kDevice>},
                                      {"cuMemcpyDtoHAsync_v2", before_linear_copy<Async, kDevice, kHost>},
                                      {"cuMemcpyDtoDAsync_v2", before_linear_copy<Async, kDevice, kDevice>},
                                      {"cuMemcpyPeer", before_peer_copy<cuMemcpyPeer_params>},
                                      {"cuMemcpyPeerAsync", before_peer_copy<cuMemcpyPeerAsync_params>},
                                      {"cuMemcpyAtoA_v2", before_array_copy<cuMemcpyAtoA_v2_params>},
                                      {"cuMemcpyAtoD_v2", before_array_copy<cuMemcpyAtoD_v2_params>},
                                      {"cuMemcpyAtoH_v2", before_array_copy<cuMemcpyAtoH_v2_params>},
                                      {"cuMemcpyDtoA_v2", before_array_copy<cuMemcpyDtoA_v2_params>},
                                      {"cuMemcpyHtoA_v2", before_array_copy<cuMemcpyHtoA_v2_params>},
                                      {"cuMemcpyAtoHAsync_v2", before_array_copy<cuMemcpyAtoHAsync_v2_params>},
                                      {"cuMemcpyHtoAAsync_v2", before_array_copy<cuMemcpyHtoAAsync_v2_params>},
                                      {"cuMemcpy2D_v2", before_box_copy<cuMemcpy2D_v2_params>},
                                      {"cuMemcpy2DUnaligned_v2", before_box_copy<cuMemcpy2DUnaligned_v2_params>},
                                      {"cuMemcpy2DAsync_v2", before_box_copy<cuMemcpy2DAsync_v2_params>},
                                      {"cuMemcpy3D_v2", before_box_copy<cuMemcpy3D_v2_params>},
                                      {"cuMemcpy3DAsync_v2", before_box_copy<cuMemcpy3DAsync_v2_params>},
                                      {"cuMemcpy3DPeer", before_box_copy<cuMemcpy3DPeer_params>},
                                      {"cuMemcpy3DPeerAsync", before_box_copy<cuMemcpy3DPeerAsync_params>},
                                      {"cuMemcpyBatchAsync", before_linear_batch<cuMemcpyBatchAsync_params>},
                                      {"cuMemcpy3DBatchAsync", before_box_batch<cuMemcpy3DBatchAsync_params>},
                                      {"cuMemsetD8_v2", before_memset<cuMemsetD8_v2_params, 1>},
                                      {"cuMemsetD16_v2", before_memset<cuMemsetD16_v2_params, 2>},
                                      {"cuMemsetD32_v2", before_memset<cuMemsetD32_v2_params, 4>},
                                      {"cuMemsetD8Async", before_memset<cuMemsetD8Async_params, 1>},
                                      {"cuMemsetD16Async", before_memset<cuMemsetD16Async_params, 2>},
                                      {"cuMemsetD32Async", before_memset<cuMemsetD32Async_params, 4>},
                                      {"cuMemsetD2D8_v2", before_memset<cuMemsetD2D8_v2_params, 1>},
                                      {"cuMemsetD2D16_v2", before_memset<cuMemsetD2D16_v2_params, 2>},
                                      {"cuMemsetD2D32_v2", before_memset<cuMemsetD2D32_v2_params, 4>},
                                      {"cuMemsetD2D8Async", before_memset<cuMemsetD2D8Async_params, 1>},
                                      {"cuMemsetD2D16Async", before_memset<cuMemsetD2D16Async_params, 2>},
                                      {"cuMemsetD2D32Async", before_memset<cuMemsetD2D32Async_params, 4>}};
#if CUDA_VERSION >= 13000
  handlers.push_back({"cuMemcpyBatchAsync_v2", before_linear_batch<cuMemcpyBatchAsync_v2_params>});
  handlers.push_back({"cuMemcpy3DBatchAsync_v2", before_box_batch<cuMemcpy3DBatchAsync_v2_params>});
#endif
  handlers.push_back({"cuMemcpy*", before_unknown_transfer});
  handlers.push_back({"cuMemset*", before_unknown_transfer});
  return handlers;
}

}  // namespace warpglass::inject
