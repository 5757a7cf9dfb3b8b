#include "base/error.h"
#include "capture/launcher.h"
#include "capture/run_folder.h"
#include "capture/summary.h"
#include "cli/command.h"

namespace warpglass::cli {
namespace {

class GraphCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("COMMAND", command_, "The program and its arguments, after --");
    arguments.option("-o,--output", "FOLDER", folder_, "Where the DOT and SVG files go", true);
    arguments.flag("--replace", replace_, "Remove an earlier run from the folder");
    arguments.repeated_option("--layer", "NAME", settings_.layers,
                              "Name the kernels of this PyTorch module; '*' names those of every one");
  }

  ExitStatus run() override {
    if (folder_.empty()) throw InputError("--output needs the name of a folder");
    find_capture_library();
    RunFolder run_folder(folder_, replace_);
    settings_.folder = std::filesystem::absolute(folder_);
    settings_.dumps_graphs = true;
    settings_.prints_summary = false;

    const std::optional<std::string> failure = run_with_library(command_, settings_);
    if (failure) fmt::print(stderr, "{}\n", *failure);
    const CaptureSummary summary = read_summaries(folder_);
    if (draw_all() == 0) {
      if (!summary.problems.empty()) throw InputError("no graph was dumped: {}", summary.problems[0]);
      const char* const usual =
          summary.processes == 0 ? "no process of the command started CUDA" : "the program instantiated no CUDA graph";
      throw InputError("no graph was dumped: {}", why_no_gpu().value_or(usual));
    }
    run_folder.drop_earlier_run();
    return failure || !summary.problems.empty() ? ExitStatus::kernel_failed : ExitStatus::done;
  }

 private:
  // Returns the number of graphs.
  int draw_all() const {
    int graphs = 0;
    bool can_draw = true;
    for (const Path& process : process_folders(folder_)) {
      for (int number = 1; std::filesystem::exists(graph_file(process, number)); ++number, ++graphs) {
        can_draw = can_draw && draw_graph(graph_file(process, number));
        fmt::print(stderr, "Wrote {}{}\n", graph_file(process, number).string(), can_draw ? " and .svg" : "");
      }
    }
    if (!can_draw) fmt::print(stderr, "SVG pictures need a working `dot` command, from Graphviz.\n");
    return graphs;
  }

  std::vector<std::string> command_;
  std::string folder_;
  bool replace_ = false;
  CaptureSettings settings_;
};

const bool graph_registered = register_command<GraphCommand>("graph");

}  // namespace
}  // namespace warpglass::cli
