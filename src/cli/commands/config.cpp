#include <fmt/format.h>

#include "accelsim/options/configuration.h"
#include "base/error.h"
#include "cli/gpu_arguments.h"
#include "gpu/policy_catalogue.h"
#include "model/counters.h"
#include "model/machine.h"
#include "report/derived_counters.h"

namespace warpglass::cli {
namespace {

class Config : public Command {
 public:
  void declare(Arguments& arguments) override {
    gpu_.declare(arguments);
    arguments.flag("--yaml", yaml_, "Print a GPU file, to edit and pass to --gpu");
    arguments.flag("--from-accel-sim", from_accel_sim_,
                   "Print the GPU file that Accel-Sim's configuration FILES describe");
    arguments.positional("FILES", accel_sim_files_, "For --from-accel-sim: gpgpusim.config, trace.config", false);
    arguments.flag("--counters", counters_, "List the counters in results instead");
  }

  ExitStatus run() override {
    if (from_accel_sim_ != !accel_sim_files_.empty())
      throw InputError("--from-accel-sim and its files go together; a GPU file is given with --gpu");
    if (from_accel_sim_) return print_from_accel_sim();
    // The model knows which policies there are.
    const Machine machine(gpu_.load());
    if (counters_) {
      const auto print = [](const auto& info) { fmt::print("{:<58} {:<13} {}\n", info.name, info.unit, info.meaning); };
      for (const DerivedCounter& counter : derived_counters()) print(counter);
      for (const CounterInfo& counter : kCounterTable) print(counter);
      for (const Declared& counter : policy_counters(machine.gpu)) print(counter);
    } else if (yaml_) {
      fmt::print("{}", to_yaml(machine.gpu));
    } else {
      for (const Parameter* parameter : machine.gpu.parameters()) {
        fmt::print("{:<33} {:<17} {:<12} {}\n", parameter->key(), parameter->text(), parameter->unit(),
                   parameter->meaning());
      }
    }
    return ExitStatus::done;
  }

 private:
  ExitStatus print_from_accel_sim() const {
    if (gpu_.gpu.value_or(kDefaultGpu) != kDefaultGpu || !gpu_.settings.empty() || !gpu_.plugins.empty() || counters_)
      throw InputError("--from-accel-sim takes no --gpu, --set, --plugin or --counters; edit the file that it prints");
    std::vector<std::string> words;
    for (const std::string& file : accel_sim_files_) words.insert(words.end(), {"-config", file});
    accelsim::Options options(words);
    fmt::print("{}", to_yaml(accelsim::gpu_from_options(options)));
    fmt::print(stderr, "{}", accelsim::describe_not_honoured(options, ""));
    return ExitStatus::done;
  }

  GpuArguments gpu_;
  bool from_accel_sim_ = false;
  std::vector<std::string> accel_sim_files_;
  bool yaml_ = false;
  bool counters_ = false;
};

const bool config_registered = register_command<Config>("config");

}  // namespace
}  // namespace warpglass::cli
