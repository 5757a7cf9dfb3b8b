#include "model/frontend/frontend.h"

#include <utility>

namespace warpglass {
namespace {

bool is_in_branches(const Frontend::Work& work) {
  return work.executor == Executor::sms &&
         (work.path.route == Route::branched_graph || work.path.route == Route::wide_fork);
}

}  // namespace

NodeId Frontend::submit(const Work& work, std::span<const Edge> after, Cycle now) {
  const auto node = static_cast<NodeId>(nodes_.size());
  State& state = nodes_.emplace_back(State{.work = work, .unmet_edges = static_cast<uint32_t>(after.size())});
  ++unfinished_;
  for (const Edge& edge : after) state.open_prerequisites += edge.kind == EdgeKind::programmatic ? 1 : 0;
  state.is_dependent = state.open_prerequisites != 0;
  for (const Edge& edge : after) {
    State& earlier = nodes_[edge.from];
    if (earlier.completed_at == kNever) earlier.successors.push_back({node, edge.kind});
    const Cycle met = edge.kind == EdgeKind::programmatic ? earlier.triggered_at : earlier.completed_at;
    if (met != kNever) meet_edge(edge.from, {node, edge.kind}, met, now);
    if (edge.kind == EdgeKind::programmatic && earlier.completed_at != kNever)
      end_prerequisite(node, earlier.completed_at, now);
  }
  if (after.empty()) dispatch(node, now);
  return node;
}

void Frontend::meet_edge(NodeId from, Successor to, Cycle time, Cycle now) {
  State& state = nodes_[to.node];
  const Work& work = state.work;
  const Cycle latency = work.path.latency.value_or(machine_.cycles_in(
      edge_nanoseconds(to.kind, nodes_[from].work.executor, work.executor, work.path, machine_.gpu)));
  if (!work.path.latency) {
    const Cycle lead = machine_.cycles_in(stream_preload_nanoseconds(to.kind == EdgeKind::programmatic, machine_.gpu));
    const Cycle known_at =
        work.path.route == Route::stream ? time + latency - std::min(lead, latency) : nodes_[from].times.start;
    state.preload_start = std::max(state.preload_start.value_or(0), known_at);
  }
  state.ready_at = std::max(state.ready_at, time);
  state.earliest_start = std::max(state.earliest_start, time + latency);
  if (--state.unmet_edges == 0) dispatch(to.node, now);
}

// Copy engines read their own commands.
void Frontend::dispatch(NodeId node, Cycle now) {
  const State& state = nodes_[node];
  const Work& work = state.work;
  const bool takes_turn = !work.path.latency && (work.executor == Executor::sms || work.executor == Executor::none);
  if (is_in_branches(work)) ++branches_under_way_;
  events_.push({std::max(state.earliest_start, now), takes_turn ? EventKind::turn : EventKind::start, node});
}

// Launches that are ready together pass through the front end one by one.
void Frontend::take_turn(NodeId node, Cycle now) {
  const State& state = nodes_[node];
  const Cycle busy = machine_.cycles_in(occupancy_nanoseconds(state.work.path.route, state.is_dependent, machine_.gpu));
  events_.push({commands_.take(now, to_ticks(busy)), EventKind::start, node});
}

void Frontend::handle_event() {
  const Event event = events_.top();
  events_.pop();
  switch (event.kind) {
    case EventKind::turn:
      return take_turn(event.node, event.time);
    case EventKind::start:
      return start(event.node, event.time);
    case EventKind::release:
      nodes_[event.node].is_released = true;
      return scheduler_.release(event.node, event.time);
    case EventKind::end:
      return ended(event.node, event.time, event.time);
  }
}

void Frontend::start(NodeId node, Cycle now) {
  State& state = nodes_[node];
  const Work& work = state.work;
  // Launches of different branches that are on their way together get no parameters preloaded.
  if (is_in_branches(work)) {
    state.has_lost_parameters = --branches_under_way_ != 0 || last_branch_arrival_ > state.ready_at;
    last_branch_arrival_ = now;
  }
  if (work.executor == Executor::sms && !state.is_dependent)
    scheduler_.announce_launch(work.path.route == Route::stream, now);
  if (work.executor == Executor::sms)
    return scheduler_.enqueue(node, *work.plan, state.is_dependent && !state.is_released, now);
  started(node, now);
  if (work.executor == Executor::front_end || work.executor == Executor::none)
    return events_.push({now + machine_.cycles_in(work.nanoseconds), EventKind::end, node});
  scheduler_.charge(node);
  scheduler_.send(machine_.host_link(), now + machine_.lookahead(), {.kind = MessageKind::start_copy});
}

void Frontend::started(NodeId node, Cycle now) {
  nodes_[node].times.start = now;
  newly_started.push_back(node);
  ++running_;
}

void Frontend::triggered(NodeId node, Cycle now) {
  State& state = nodes_[node];
  if (state.triggered_at != kNever) return;
  state.triggered_at = now;
  for (const Successor successor : state.successors) {
    if (successor.kind == EdgeKind::programmatic) meet_edge(node, successor, now, now);
  }
}

// It may have waited for its engine.
void Frontend::copy_ended(NodeId node, Cycle start, Cycle now) {
  nodes_[node].times.start = start;
  ended(node, now, now);
}

void Frontend::ended(NodeId node, Cycle end, Cycle now) {
  nodes_[node].times.end = end;
  newly_ended.push_back(node);
  --unfinished_;
  triggered(node, now);
  if (nodes_[node].open_prerequisites == 0) complete(node, now);
  if (--running_ != 0 || unfinished_ == 0) return;
  for (int channel = 0; channel < machine_.channels; ++channel)
    scheduler_.send(machine_.channel_unit(channel), now + machine_.lookahead(), {.kind = MessageKind::drain_writes});
}

void Frontend::complete(NodeId node, Cycle now) {
  State& state = nodes_[node];
  state.completed_at = std::max(state.times.end, state.prerequisites_end);
  for (const Successor successor : std::exchange(state.successors, {})) {
    if (successor.kind == EdgeKind::programmatic) {
      end_prerequisite(successor.node, state.completed_at, now);
    } else {
      meet_edge(node, successor, state.completed_at, now);
    }
  }
}

void Frontend::end_prerequisite(NodeId node, Cycle time, Cycle now) {
  State& state = nodes_[node];
  state.prerequisites_end = std::max(state.prerequisites_end, time);
  if (--state.open_prerequisites != 0) return;
  if (state.times.end != kNever) return complete(node, now);
  const Cycle latency = machine_.cycles_in(release_nanoseconds(state.work.path.route, machine_.gpu));
  events_.push({std::max(state.prerequisites_end + latency, now), EventKind::release, node});
}

}  // namespace warpglass
