// Makes a changed copy of a trace, in a small part of the time that it takes to emulate or to time it.
#pragma once

#include <functional>
#include <memory>

#include "trace/trace_reader.h"
#include "trace/warp_recorder.h"

namespace warpglass::advice {

// One execution of an instruction.
struct Step {
  const Instruction& instruction;
  uint32_t index;
  uint8_t words;  // step_words_of(instruction)
  uint32_t warp;
  LaneMask active, executing;
  Payload payload;

  // Records it without its events.
  void begin(WarpRecorder& out) const { out.step(index, words, active, executing); }
  void copy(WarpRecorder& out) const;
};

void copy_access(const Access& access, WarpRecorder& out);
void copy_events(Payload payload, WarpRecorder& out);

// Records what is to stand for a step, if anything. Each block gets an editor of its own, which sees warp after warp.
using StepEditor = std::function<void(const Step&, WarpRecorder&)>;
using BlockEditors = std::function<StepEditor(uint64_t block)>;

// Each gives a trace that lasts while it is open. Those that change the grid need blocks that never meet.
class TraceEditor {
 public:
  TraceEditor(const TraceFile& trace, int threads) : trace_(trace), threads_(threads) {}

  std::unique_ptr<TraceFile> edit_steps(const BlockEditors& editors) const;
  // Each block becomes several, which share out the turns of the loop between these offsets. All run the other code.
  std::unique_ptr<TraceFile> share_out_loop(uint32_t head, uint32_t tail, uint32_t pieces) const;
  // The same warps in blocks of another size, which divides the present one or is a multiple of it.
  std::unique_ptr<TraceFile> regroup(uint32_t warps_per_block) const;
  std::unique_ptr<TraceFile> first_clusters(uint64_t clusters) const;

 private:
  class Workspace;

  std::unique_ptr<TraceFile> write(const LaunchShape& shape, uint64_t jobs,
                                   const std::function<void(uint64_t job, Workspace&)>& work) const;

  const TraceFile& trace_;
  int threads_;
};

// The shape that TraceEditor::regroup() gives.
LaunchShape regrouped(LaunchShape shape, uint32_t warps_per_block);

}  // namespace warpglass::advice
