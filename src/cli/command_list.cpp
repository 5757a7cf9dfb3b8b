#include "cli/command_list.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace warpglass::cli {
namespace {

struct Job {
  const char* title;
  std::vector<CommandEntry> commands;
};

const std::vector<Job>& jobs() {
  using enum Home;
  static const std::vector<Job> all = {
      {"Time a program, and find what to change",
       {{"demo", simulator, "Simulate the bundled launches, captured on a real GPU"},
        {"capture", companion, "Run a CUDA or PyTorch program on a GPU, and save its launches and copies"},
        {"sim", simulator, "Time a capture on the cycle-level model"},
        {"run", companion, "Run a CUDA or Triton program with no GPU, and time it"},
        {"report", python, "Write a page that explains what limits each kernel"},
        {"compare", python, "Compare two runs, or two builds of the simulator"}}},
      {"Check that a kernel is correct",
       {{"check", companion, "Find races and missing waits in launches"},
        {"emulate", simulator, "Run snapshots on the CPU, compare with the GPU's output, write traces"}}},
      {"Try other hardware",
       {{"config", simulator, "List a GPU's parameters with value, unit and meaning"},
        {"sensitivity", python, "Rank hardware parameters by how much a workload's time depends on each"},
        {"sweep", python, "Simulate inputs over GPUs and parameter grids, here or on Slurm"},
        {"status", python, "List a sweep's jobs, or print its tables"},
        {"plugin", simulator, "Build a C++ file of hardware policies for --plugin"}}},
      {"Watch the real machine",
       {{"profile", simulator, "Sample GPU counters, power, CPU and disk over time, while a program runs as usual"},
        {"plot", python, "Draw a profile as a picture, a web page or a trace"},
        {"graph", companion, "Run a program and draw every CUDA graph that it instantiates"}}},
      {"Check the model against a real GPU",
       {{"measure", python, "Count each launch's cycles and traffic with Nsight Compute, alone and on cold caches"},
        {"correlate", python, "Compare simulated results with what `measure` or `profile` recorded"},
        {"tune", python, "Run microbenchmarks on the GPU at hand, and write its GPU file"}}},
      {"Look into files, and convert them",
       {{"dump", simulator, "Print a snapshot or trace with labelled fields"},
        {"extract", companion, "List a capture's launches, or write one as a snapshot of its own"},
        {"convert", simulator, "Convert between native and Accel-Sim traces"},
        {"coverage", companion, "List the instructions of a program that the emulator lacks"}}},
  };
  return all;
}

}  // namespace

const CommandEntry& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const Job& job : jobs()) {
    for (const CommandEntry& entry : job.commands) {
      if (entry.name == name) return entry;
      names.emplace_back(entry.name);
    }
  }
  throw InputError("unknown command '{}'{}", name, suggestion(name, names));
}

void print_overview(std::FILE* stream) {
  fmt::print(stream,
             "Warpglass shows where a GPU program spends its time on NVIDIA Hopper.\n\n"
             "Usage: warpglass COMMAND [ARGUMENTS]\n");
  for (const Job& job : jobs()) {
    fmt::print(stream, "\n{}\n", job.title);
    for (const CommandEntry& entry : job.commands) fmt::print(stream, "  {:<13}{}\n", entry.name, entry.summary);
  }
  fmt::print(stream,
             "\n`profile` gives a timeline of the whole run, and hardly slows it. `measure` gives one row of totals "
             "for\neach launch, and runs the launches one at a time to get them.\n"
             "\nStart with `warpglass demo`. `warpglass COMMAND --help` explains one command.\n");
}

}  // namespace warpglass::cli
