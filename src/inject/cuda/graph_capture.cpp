// Turns the work of streams into a graph.
#include "inject/cuda/graphs.h"

using namespace warpglass::cuda;

void warpglass::cuda::add_to_capture(CapturePoint& stream, Work work) {
  require(!stream.capture->is_invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  const bool is_programmatic = std::holds_alternative<Launch>(work) && std::get<Launch>(work).is_programmatic;
  stream.after = {add_node(*stream.capture->graph, stream.after, std::move(work))};
  for (StepEdge& edge : stream.after[0]->after) edge.programmatic = is_programmatic;
}

void warpglass::cuda::join_capture(CapturePoint& stream, const CapturePoint& event) {
  if (!stream.is_active()) stream = {event.capture};
  require(stream.capture == event.capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  for (const CUgraphNode node : event.after) {
    if (std::ranges::count(stream.after, node) == 0) stream.after.push_back(node);
  }
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode) {
  return call([&](Driver& driver) {
    static uint64_t captures = 0;
    CUstream_st& stream = driver.stream(handle);
    require(stream.id.kind != warpglass::StreamId::Kind::legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    require(!stream.point.is_active(), CUDA_ERROR_ILLEGAL_STATE);
    stream.point = {
        std::make_shared<Capture>(Capture{driver.graphs.add(std::make_shared<CUgraph_st>()), &stream, ++captures})};
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return call([&](Driver& driver) {
    CUstream_st& stream = driver.stream(handle);
    put_if_wanted(graph, nullptr);
    require(stream.point.is_active(), CUDA_ERROR_ILLEGAL_STATE);
    require(stream.point.capture->origin == &stream, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    Capture& capture = *stream.point.capture;
    capture.has_ended = true;
    const std::shared_ptr<CUgraph_st> captured = std::move(capture.graph);
    require(!capture.is_invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    put_if_wanted(graph, captured.get());
  });
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                const CUgraphNode** after, const CUgraphEdgeData** edges, size_t* count) {
  return call([&](Driver& driver) {
    const CapturePoint& point = driver.stream(handle).point;
    if (!point.is_active()) return put(status, CU_STREAM_CAPTURE_STATUS_NONE);
    put(status, point.capture->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE);
    put_if_wanted(id, point.capture->id);
    put_if_wanted(graph, point.capture->graph.get());
    put_if_wanted(after, point.after.data());
    put_if_wanted(edges, nullptr);
    put_if_wanted(count, point.after.size());
  });
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode* after, const CUgraphEdgeData*, size_t count,
                                           unsigned flags) {
  return call([&](Driver& driver) {
    CapturePoint& point = driver.stream(handle).point;
    require(point.is_active(), CUDA_ERROR_ILLEGAL_STATE);
    const CapturePoint added = {point.capture, {after, after + count}};
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) point.after.clear();
    join_capture(point, added);
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  thread_local CUstreamCaptureMode of_thread = CU_STREAM_CAPTURE_MODE_GLOBAL;
  if (mode == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::swap(of_thread, *mode);
  return CUDA_SUCCESS;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  return noted(cuStreamBeginCapture(stream, {}));
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return noted(cuStreamEndCapture(stream, graph));
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return noted(cuStreamIsCapturing(stream, reinterpret_cast<CUstreamCaptureStatus*>(status)));
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return noted(cuThreadExchangeStreamCaptureMode(reinterpret_cast<CUstreamCaptureMode*>(mode)));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return noted(cuStreamGetCaptureInfo(stream, reinterpret_cast<CUstreamCaptureStatus*>(status),
                                      reinterpret_cast<cuuint64_t*>(id), graph, after,
                                      reinterpret_cast<const CUgraphEdgeData**>(edges), count));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                                size_t count, unsigned flags) {
  return noted(cuStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags));
}
