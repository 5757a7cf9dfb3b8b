#include "cli/simulation_command.h"

namespace warpglass::cli {
namespace {

class Sim : public SimulationCommand {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("INPUT", input_, "A snapshot, a capture or folder of them, a trace, or Accel-Sim files");
    SimulationCommand::declare(arguments);
    arguments.flag("--sustained", options_.sustained,
                   "As if repeated for seconds: warm, and at the clock that holds the power limit");
    arguments.flag("--resume", resumes_.emplace(), "Go on where the same command was interrupted");
  }

  ExitStatus run() override { return simulate(input_); }

 private:
  std::string input_;
};

const bool sim_registered = register_command<Sim>("sim");

}  // namespace
}  // namespace warpglass::cli
