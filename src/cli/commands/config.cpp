#include <fmt/core.h>

#include "cli/gpu_arguments.h"
#include "model/counters.h"
#include "model/machine.h"

namespace warpglass::cli {
namespace {

class Config : public Command {
 public:
  void declare(Arguments& arguments) override {
    gpu_.declare(arguments);
    arguments.flag("--yaml", yaml_, "Print a GPU file, to edit and pass to --gpu");
    arguments.flag("--counters", counters_, "List the counters in results instead");
  }

  ExitStatus run() override {
    // The model knows which policies there are.
    const Machine machine(gpu_.load());
    if (counters_) {
      for (const CounterInfo& info : kCounterTable) fmt::print("{:<58} {:<13} {}\n", info.name, info.unit, info.meaning);
    } else if (yaml_) {
      fmt::print("{}", to_yaml(machine.gpu));
    } else {
      for (const Parameter* parameter : machine.gpu.parameters()) {
        fmt::print("{:<33} {:<17} {:<12} {}\n", parameter->key(), parameter->text(), parameter->unit(), parameter->meaning());
      }
    }
    return ExitStatus::done;
  }

 private:
  GpuArguments gpu_;
  bool yaml_ = false;
  bool counters_ = false;
};

const bool config_registered = register_command<Config>("config", "List a GPU's parameters with value, unit and meaning");

}  // namespace
}  // namespace warpglass::cli
