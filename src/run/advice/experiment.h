// An experiment removes one cause from a launch, so that timing it again shows what the cause costs.
#pragma once

#include "model/device.h"
#include "report/advice.h"
#include "run/advice/kernel_profile.h"
#include "run/advice/trace_edit.h"

namespace warpglass::advice {

struct Experiment {
  Advice advice;         // all but its time
  double potential = 0;  // a rough share of the time that the cause may cost, by which experiments are chosen
  std::function<std::unique_ptr<TraceFile>(const TraceEditor&)> edit = {};
  LaunchChanges changes = {};
  bool needs_whole_lines = false;  // it reads other sectors of the lines that L2 holds
  bool times_a_part = false;       // the time is scaled up to all of the instructions
  bool yields_to_lines = false;    // it is left out if advice on a line gains clearly, which is the surer
  double work = 1;                 // that it times, as a multiple of the launch's
};

using Experiments = std::vector<Experiment>;

// Each adds those of its experiments that the counts give a reason for, the likeliest first.
void add_memory_experiments(const KernelProfile& kernel, Experiments& experiments);
void add_wait_experiments(const KernelProfile& kernel, Experiments& experiments);
void add_imbalance_experiments(const KernelProfile& kernel, Experiments& experiments);
void add_grid_experiments(const KernelProfile& kernel, Experiments& experiments);

// The edit that passes only the steps of these instructions to the editors.
decltype(Experiment::edit) editing(const KernelProfile& kernel, const Sites& sites, BlockEditors editors);

// The groups of instructions to try a cause on: its worst lines, and before them all lines together if none dominates.
std::vector<Sites> groups_to_try(const Sites& sites, const Weight& weight);
// A sentence that names the other lines that the time counts on, with a blank before it; empty if there are none.
std::string other_lines(const Sites& sites, const Site& named);

}  // namespace warpglass::advice
