#pragma once

#include <deque>
#include <queue>
#include <tuple>

#include "model/block_scheduler.h"
#include "model/frontend/launch_path.h"

namespace warpglass {

// Holds nodes until those that they wait for have ended, and then passes each to the engine that runs it.
class Frontend {
 public:
  struct Work {
    Executor executor = Executor::sms;
    const LaunchPlan* plan = nullptr;  // for the SMs
    double nanoseconds = 0;            // for the front end itself, or for a stand-in
    LaunchPath path;
  };

  struct Times {
    Cycle start = kNever;
    Cycle end = kNever;
  };

  Frontend(const Machine& machine, BlockScheduler& scheduler) : machine_(machine), scheduler_(scheduler) {}

  // Edges name nodes by what this returned for them.
  NodeId submit(const Work& work, std::span<const Edge> after, Cycle now);

  Cycle next_event() const { return events_.empty() ? kNever : events_.top().time; }
  void handle_event();

  // News from the engines. A launch's end may lie a little before the time that it becomes known.
  void started(NodeId node, Cycle now);
  void triggered(NodeId node, Cycle now);
  void ended(NodeId node, Cycle end, Cycle now);
  void copy_ended(NodeId node, Cycle start, Cycle now);

  const Times& times(NodeId node) const { return nodes_[node].times; }
  // When a launch begins to stream in its code and parameters: in a graph, while those that it waits for run.
  Cycle preload_start(NodeId node) const { return nodes_[node].preload_start.value_or(nodes_[node].times.start); }
  bool has_lost_parameters(NodeId node) const { return nodes_[node].has_lost_parameters; }
  bool is_idle() const { return unfinished_ == 0; }
  bool runs_nothing() const { return running_ == 0; }
  // For a node that had not started when the state was saved.
  void give_plan(NodeId node, const LaunchPlan* plan) { nodes_[node].work.plan = plan; }

  // The nodes that have started or ended, in that order, for whoever drives the device to take.
  std::vector<NodeId> newly_started, newly_ended;

  void keep(StateArchive& archive);

 private:
  enum class EventKind : uint8_t { end, release, start, turn };

  struct Event {
    Cycle time;
    EventKind kind;
    NodeId node;

    bool operator>(const Event& other) const {
      return std::tie(time, kind, node) > std::tie(other.time, other.kind, other.node);
    }
  };

  struct Successor {
    NodeId node;
    EdgeKind kind;
  };

  struct State {
    Work work;
    Times times;
    Cycle triggered_at = kNever;
    // A programmatic dependent that ends early counts as complete only with its prerequisites.
    Cycle completed_at = kNever;
    uint32_t unmet_edges = 0;
    uint32_t open_prerequisites = 0;
    bool is_dependent = false;
    bool is_released = false;
    bool has_lost_parameters = false;
    std::optional<Cycle> preload_start;
    Cycle ready_at = 0;
    Cycle earliest_start = 0;
    Cycle prerequisites_end = 0;
    std::vector<Successor> successors;
  };

  void meet_edge(NodeId from, Successor to, Cycle time, Cycle now);
  void dispatch(NodeId node, Cycle now);
  void take_turn(NodeId node, Cycle now);
  void start(NodeId node, Cycle now);
  void end_prerequisite(NodeId node, Cycle time, Cycle now);
  void complete(NodeId node, Cycle now);

  const Machine& machine_;
  BlockScheduler& scheduler_;
  std::deque<State> nodes_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Port commands_;
  size_t unfinished_ = 0;
  size_t running_ = 0;
  // Of launches in graphs with branches: how many are on their way, and when the last one arrived.
  size_t branches_under_way_ = 0;
  Cycle last_branch_arrival_ = 0;
};

}  // namespace warpglass
