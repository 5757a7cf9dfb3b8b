#include <fmt/format.h>

#include "base/error.h"
#include "cli/command.h"
#include "gpu/gpu_file.h"
#include "model/machine.h"
#include "plugin/plugin_file.h"
#include "report/policy_report.h"

namespace warpglass::cli {
namespace {

class Plugin : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("SOURCE", source_,
                         "One C++ file of policies; $CXX and $CXXFLAGS may give the compiler and options", false);
    arguments.option("-o,--output", "FILE", output_,
                     "The plugin (default: the source's name with .so, in this folder)");
    arguments.option("--headers", "FOLDER", headers_, "Write the headers that a plugin includes, for an editor");
  }

  ExitStatus run() override {
    if (source_.empty() && !headers_) throw InputError("name the plugin's source, or give --headers");
    if (headers_) write_plugin_headers(*headers_);
    if (source_.empty()) return ExitStatus::done;
    const Path output = output_ ? Path(*output_) : Path(source_).filename().replace_extension(".so");
    if (output.extension() != ".so") throw InputError("-o is {}, but a plugin's name ends in .so", output.string());
    fmt::print(stderr, "{}", build_plugin(source_, output));
    // The model knows which names are taken.
    const Machine machine(load_gpu(kDefaultGpu, {}, {output}));
    fmt::print("Wrote {}. Use it with --plugin, and\n{}", output.string(), describe_plugin_policies(machine.gpu));
    return ExitStatus::done;
  }

 private:
  std::string source_;
  std::optional<std::string> output_;
  std::optional<std::string> headers_;
};

const bool plugin_registered = register_command<Plugin>("plugin");

}  // namespace
}  // namespace warpglass::cli
