// CUDA's rules for the order of work: streams, events and the host's waits. It knows nothing of the driver.
#pragma once

#include <functional>
#include <map>

#include "capture/waits.h"

namespace warpglass {

struct ContextId {
  const void* handle = nullptr;
  int gpu = 0;
  uint64_t green = 0;  // numbers the green contexts from 1; 0 for one with the whole GPU

  // Waiting for a GPU's primary context includes its green contexts.
  bool includes(const ContextId& other) const {
    return handle == other.handle || (green == 0 && other.green != 0 && gpu == other.gpu);
  }
};

struct StreamId {
  // The legacy default stream and the blocking streams of a context wait for each other. Per-thread streams block.
  enum class Kind { legacy, blocking, non_blocking };

  uint64_t id = 0;
  Kind kind = Kind::non_blocking;
  ContextId context;
};

using EventId = const void*;

// Is given a node with its kind, stream, context and edges, and says whether it saved it as its GPU's next one.
// If it does not, or is empty, the order passes through the work to what follows.
using SaveNode = std::function<bool(Node node)>;

// One for a process. A wait by any host thread orders what every thread issues afterwards.
class WorkOrder {
 public:
  // A programmatic launch may overlap the launch before it on its stream.
  void issue(const StreamId& stream, NodeKind kind, const SaveNode& save, bool programmatic = false);
  // Work that is never a node, such as a host function.
  void pass(const StreamId& stream) { issue(stream, NodeKind::copy, {}); }

  void record(EventId event, const StreamId& stream);
  void record(EventId event, const ContextId& context) { events_[event] = work_of(context); }
  // The stream's last launch signals the event when it triggers.
  void record_trigger(EventId event, const StreamId& stream);
  void wait(const StreamId& stream, EventId event);
  void wait(const ContextId& context, EventId event);
  void forget(EventId event) { events_.erase(event); }

  // What a synchronisation that begins now waits for. Other threads may issue more before it returns.
  Waits work_of(const StreamId& stream) const;
  Waits work_of(const ContextId& context) const;
  Waits work_of(EventId event) const;
  // What an event that is recorded now would follow: that work, and all that the host has waited for.
  Waits work_before(const StreamId& stream) { return ahead_of(stream, false).for_ends(); }
  void host_waited(const Waits& work);

 private:
  friend class GraphRun;

  struct Stream {
    StreamId id;
    Waits last;     // its last work
    Waits awaited;  // what it was told to wait for since

    Waits all() const;
  };

  struct Context {
    ContextId id;
    Waits awaited;
  };

  // What the legacy default stream's rules, and waits by the whole context, add to a stream's own order.
  Waits implied_for(const StreamId& stream) const;
  Stream& join(const StreamId& stream);
  Waits ahead_of(const StreamId& stream, bool programmatic);
  // Returns what follows the work.
  Waits place(int gpu, Node node, const Waits& ahead, const SaveNode& save);

  std::map<uint64_t, Stream> streams_;  // those with work that the host has not waited for
  std::map<const void*, Context> contexts_;
  std::map<EventId, Waits> events_;
  Waits host_;
  Waits::Clock chain_ends_;
  std::map<int, size_t> saved_nodes_;  // by GPU
  uint64_t replays_ = 0;
};

}  // namespace warpglass
