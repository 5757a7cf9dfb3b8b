#include "capture/work_order.h"

namespace warpglass {
namespace {

bool wait_for_each_other(const StreamId& a, const StreamId& b) {
  using enum StreamId::Kind;
  return a.context.handle == b.context.handle &&
         ((a.kind == legacy && b.kind == blocking) || (a.kind == blocking && b.kind == legacy));
}

}  // namespace

Waits WorkOrder::Stream::all() const {
  Waits waits = last.for_ends();
  waits.add(awaited.for_ends());
  return waits;
}

Waits WorkOrder::implied_for(const StreamId& stream) const {
  Waits waits;
  for (const auto& [id, other] : streams_) {
    if (wait_for_each_other(stream, other.id)) waits.add(other.all().as(EdgeKind::stream));
  }
  for (const auto& [handle, context] : contexts_) {
    if (context.id.includes(stream.context)) waits.add(context.awaited);
  }
  return waits;
}

WorkOrder::Stream& WorkOrder::join(const StreamId& stream) {
  const Waits implied = implied_for(stream);
  Stream& state = streams_[stream.id];
  state.id = stream;
  state.awaited.add(implied);
  return state;
}

Waits WorkOrder::ahead_of(const StreamId& stream, bool programmatic) {
  const Stream& state = join(stream);
  Waits waits = programmatic ? state.last : state.last.for_ends();
  waits.add(state.awaited);
  waits.add(host_);
  return waits;
}

Waits WorkOrder::place(int gpu, Node node, const Waits& ahead, const SaveNode& save) {
  const NodeKind kind = node.kind;
  Waits waits = kind == NodeKind::launch ? ahead : ahead.for_ends();
  if (!save) return waits;
  const EdgeKind onward = node.replay != 0 ? EdgeKind::graph : EdgeKind::stream;
  node.after = waits.edges(gpu);
  return save(std::move(node)) ? waits.followed_by(gpu, saved_nodes_[gpu]++, kind, chain_ends_).as(onward) : waits;
}

void WorkOrder::issue(const StreamId& stream, NodeKind kind, const SaveNode& save, bool programmatic) {
  const Node node = {.kind = kind, .stream = stream.id, .context = stream.context.green};
  Waits done = place(stream.context.gpu, node, ahead_of(stream, programmatic), save);
  streams_[stream.id] = {stream, std::move(done)};
}

void WorkOrder::record(EventId event, const StreamId& stream) { events_[event] = join(stream).all(); }

void WorkOrder::record_trigger(EventId event, const StreamId& stream) { events_[event] = join(stream).last; }

void WorkOrder::wait(const StreamId& stream, EventId event) {
  join(stream).awaited.add(work_of(event).as(EdgeKind::event));
}

void WorkOrder::wait(const ContextId& context, EventId event) {
  Context& state = contexts_[context.handle];
  state.id = context;
  state.awaited.add(work_of(event).for_ends().as(EdgeKind::event));
}

Waits WorkOrder::work_of(const StreamId& stream) const {
  Waits waits = stream.kind == StreamId::Kind::legacy ? implied_for(stream) : Waits();
  if (const auto state = streams_.find(stream.id); state != streams_.end()) waits.add(state->second.all());
  return waits;
}

Waits WorkOrder::work_of(const ContextId& context) const {
  Waits waits;
  for (const auto& [id, stream] : streams_) {
    if (context.includes(stream.id.context)) waits.add(stream.all());
  }
  return waits;
}

Waits WorkOrder::work_of(EventId event) const {
  const auto found = events_.find(event);
  return found != events_.end() ? found->second : Waits();
}

void WorkOrder::host_waited(const Waits& work) {
  host_.add(work.for_ends().as(EdgeKind::host));
  std::erase_if(streams_, [&](const auto& entry) { return host_.implies(entry.second.all()); });
}

}  // namespace warpglass
