#pragma once

#include "run/advice/adviser.h"
#include "run/lasting_device.h"
#include "run/run_state.h"

namespace warpglass {

// Runs a range of a workload's nodes on a device. It makes each trace just ahead of the model, when all that its node
// waits for has started, and drops it at the node's end.
class DeviceFeeder {
 public:
  // Edges from before `first` count as met.
  DeviceFeeder(RunState& run, TimedDevice& device, size_t first, size_t end, int threads, bool shows_progress);

  void run();

 private:
  enum class Stage : uint8_t { waiting, submitted, started, ended };

  struct Slot {
    Stage stage = Stage::waiting;
    std::optional<NodeId> id;  // on the device, since its last restart
    uint32_t unstarted_predecessors = 0;
    std::vector<size_t> successors;
    std::unique_ptr<TraceFile> trace;
    Adviser::Ticket ticket;
  };

  Slot& slot(size_t position) { return slots_[position - first_]; }
  void find_ready_nodes();
  void submit_ready_nodes();
  void submit(size_t position);
  void describe(size_t position, DeviceNode& node);
  DeviceNode device_node(size_t position) const;
  void advance();
  void start(size_t position);
  void end(size_t position);
  void tell_adviser(size_t position, const KernelTiming& timing);
  void recover();
  // The device at rest, and where each node stands.
  void keep(StateArchive& archive);
  void resume(const std::string& state);
  ProgressCallback progress_of(size_t position, const char* activity);

  RunState& run_;
  TimedDevice& device_;
  RunJournal* const journal_;  // if the device's state is to be kept
  const size_t first_;
  const int threads_;
  const bool shows_progress_;
  std::vector<Slot> slots_;
  std::set<size_t> ready_;
  std::map<NodeId, size_t> open_;
  size_t open_kernels_ = 0;
  bool is_stopped_ = false;        // by the watcher, at the end of a node
  double origin_ns_ = 0;           // of the device's time 0, which moves when a failure restarts it
  std::optional<NodeId> earlier_;  // the last node of the workload before, on a lasting device
  std::optional<ProgressBar> bar_;
  std::pair<size_t, const char*> bar_shows_;
};

}  // namespace warpglass
