// What a program gave one GPU to do: launches, copies and memsets, and the order that it demanded among them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/launch_header.h"

namespace warpglass {

// How a node reaches the GPU.
enum class LaunchMode : uint8_t { stream, graph };

enum class NodeKind : uint8_t { launch, copy, memset };

// Why a node waits for an earlier one. It waits for that one's end, unless the edge is programmatic.
enum class EdgeKind : uint8_t {
  stream,        // the node before it on its stream; also the order that the legacy default stream imposes
  event,         // an event that its stream waited for
  host,          // the host waited for the earlier node before it issued this one
  graph,         // an edge inside a graph
  programmatic,  // between launches: it may start once every block of the earlier one has triggered or exited
};

struct Edge {
  size_t from = 0;  // the position of an earlier node
  EdgeKind kind = EdgeKind::stream;

  bool operator==(const Edge&) const = default;
};

enum class MemoryKind : uint8_t { device, pinned, pageable };

// One side of a copy or memset.
struct Surface {
  Address address = 0;
  MemoryKind memory = MemoryKind::device;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  bool operator==(const Surface&) const = default;
};

// A box of bytes. A linear copy is one row.
struct Transfer {
  std::optional<Surface> source;  // none for a memset
  Surface destination;
  uint64_t row_bytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;

  uint64_t bytes() const { return row_bytes * rows * slices; }
  bool operator==(const Transfer&) const = default;
};

struct Node {
  NodeKind kind = NodeKind::launch;
  std::vector<Edge> after;
  uint64_t stream = 0;  // for a graph's node, the stream that the graph was launched on
  uint64_t replay = 0;  // which launch of a graph it belongs to, from 1; 0 if it was issued to its stream by itself
  // Of a launch: its index among the input's launches. Its header has the layer and the operator.
  size_t launch = 0;
  // Of a copy or memset. A batched copy has several transfers.
  std::vector<Transfer> transfers;
  std::string tag;
  std::string torch_operator;
  uint64_t context = 0;  // the green context that it ran in; 0 for the whole GPU

  uint64_t bytes() const;
  bool operator==(const Node&) const = default;
};

// What was seen and is in no total, with how often, as in {"launches skipped: NCCL kernels talk to other GPUs", 8}.
using Omissions = std::map<std::string, uint64_t>;

struct CapturedGpu {
  std::string name;  // the driver's
  uint32_t sms = 0;  // 0 if the input does not say
};

struct Workload {
  std::vector<Node> nodes;  // in the order of issue
  // Formats that hold only launches leave this empty, and are timed on the default GPU.
  std::optional<CapturedGpu> gpu;
  Omissions omissions;
};

// Launches 0 to count - 1, one after another on one stream.
Workload launches_on_one_stream(size_t count);

// The words of files, commands and results.
std::string_view name_of(LaunchMode mode);
std::string_view name_of(NodeKind kind);
std::string_view name_of(EdgeKind kind);
std::string_view name_of(MemoryKind kind);

}  // namespace warpglass
