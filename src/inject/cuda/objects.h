// What CUDA's handles point to. The runtime and the driver share them.
#pragma once

#include <deque>
#include <variant>

#include "capture/graph_run.h"
#include "inject/cuda/api.h"
#include "live/live_gpu.h"

namespace warpglass::cuda {

struct Launch {
  live::KernelCall call;
  bool is_programmatic = false;
};

// A copy or memset. Without bytes, it does nothing.
struct Copy {
  Transfer transfer;
  live::FillPattern pattern;
};

struct HostCall {
  std::function<void()> function;
};

struct EventRecord {
  std::shared_ptr<CUevent_st> event;
};

struct EventWait {
  std::shared_ptr<CUevent_st> event;
};

struct ChildGraph {
  std::shared_ptr<const CUgraph_st> graph;
};

// Memory that a graph allocates keeps its address for as long as the graph, or an allocation that it made, lasts.
struct GraphMemory {
  std::shared_ptr<const Address> address;
  bool frees = false;
};

// One item of a stream or a graph.
using Work = std::variant<std::monostate, Launch, Copy, HostCall, EventRecord, EventWait, ChildGraph, GraphMemory>;

struct Capture {
  std::shared_ptr<CUgraph_st> graph;
  CUstream origin = nullptr;
  uint64_t id = 0;
  bool is_invalid = false;
  bool has_ended = false;
};

// Where a stream or event stands in a capture.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<CUgraphNode> after;

  bool is_active() const { return capture && !capture->has_ended; }
};

}  // namespace warpglass::cuda

struct CUctx_st {
  unsigned flags = 0;
};

struct CUstream_st {
  warpglass::StreamId id;
  int priority = 0;
  warpglass::cuda::CapturePoint point;
};

struct CUevent_st {
  unsigned flags = 0;
  std::optional<warpglass::Waits> follows;  // once it has been recorded
  warpglass::cuda::CapturePoint point;
};

struct CUgraphNode_st {
  CUgraph graph = nullptr;
  size_t index = 0;
  warpglass::cuda::Work work;
  std::vector<warpglass::StepEdge> after;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  struct Step {
    const CUgraphNode_st* origin = nullptr;  // only ever compared
    warpglass::cuda::Work work;
    std::vector<warpglass::StepEdge> after;
    bool is_enabled = true;
  };

  std::vector<Step> steps;
};

// A CUkernel too.
struct CUfunc_st {
  CUmodule module = nullptr;
  std::string name;
  std::shared_ptr<const warpglass::KernelInfo> info;  // read at its first use
  std::map<CUfunction_attribute, int> chosen;
};

// A CUlibrary too. One that the runtime registered is loaded at its first use.
struct CUmod_st {
  const void* image = nullptr;
  std::shared_ptr<warpglass::live::LiveModule> loaded;
  std::map<std::string, std::shared_ptr<CUfunc_st>> functions;
  std::map<void**, std::string> managed_pointers;
};

struct CUlinkState_st {
  std::string cubin;
};

struct CUmemPoolHandle_st {
  std::map<int, uint64_t> attributes;
};
