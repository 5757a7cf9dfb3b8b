#include "accelsim/convert.h"

#include <algorithm>

#include "base/error.h"
#include "base/thread_pool.h"
#include "cli/command.h"
#include "run/inputs.h"
#include "trace/trace_writer.h"

namespace warpglass::cli {
namespace {

accelsim::KernelList find_kernels_to_convert(const Path& input) {
  if (accelsim::is_accel_sim_input(input)) return accelsim::find_kernels(input);
  accelsim::KernelList run;
  for (const LaunchInput& launch : find_inputs(input)) {
    if (launch.is_snapshot())
      throw InputError("{} is a snapshot; `warpglass emulate -o FOLDER --format tracez` makes its trace", launch.label);
    run.kernels.push_back({launch.label, launch.load_header().host_copies});
  }
  return run;
}

class ConvertCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("INPUT", input_,
                         "A native trace or a folder of them; an Accel-Sim list, kernel file or folder");
    arguments.option("-o,--output", "PATH", output_,
                     "A folder; or for one kernel, a file whose suffix gives the format", true);
    arguments.choice("--format", format_, {"tracez", "traceg", "traceg.xz", "native"},
                     "What to write (default: tracez)");
    arguments.number("--threads", threads_, 1, 1024, "Kernels to convert at a time (default: one for each core)");
  }

  ExitStatus run() override {
    const accelsim::KernelList kernels = find_kernels_to_convert(input_);
    const std::vector<accelsim::Conversion> conversions =
        output_is_a_file() ? convert_one(kernels)
                           : accelsim::convert_run(kernels, output_, suffix(), static_cast<int>(threads_));
    for (const accelsim::Conversion& conversion : conversions) {
      for (const std::string& note : conversion.notes)
        fmt::print(stderr, "note: {}: {}\n", conversion.from.string(), note);
    }
    fmt::print("Wrote {} kernel{} to {}\n", conversions.size(), conversions.size() == 1 ? "" : "s", output_);
    return ExitStatus::done;
  }

 private:
  std::string suffix() const {
    return format_ == "native" ? std::string(kTraceExtension) : '.' + (format_.empty() ? "tracez" : format_);
  }

  bool output_is_a_file() const {
    const std::initializer_list<std::string_view> suffixes = {".tracez", ".traceg", ".traceg.xz", kTraceExtension};
    return !std::filesystem::is_directory(output_) &&
           std::any_of(suffixes.begin(), suffixes.end(), [&](auto suffix) { return output_.ends_with(suffix); });
  }

  std::vector<accelsim::Conversion> convert_one(const accelsim::KernelList& run) const {
    if (run.kernels.size() != 1)
      throw InputError("{} has {} kernels, so -o must name a folder", input_, run.kernels.size());
    if (!format_.empty() && !output_.ends_with(suffix()))
      throw InputError("--format {} contradicts -o {}", format_, output_);
    std::vector<accelsim::Conversion> conversions = {{run.kernels[0].path, output_, 1, run.kernels[0].host_copies}};
    accelsim::convert_kernels(conversions, accelsim::LonelyWaits::keep, 1);
    return conversions;
  }

  std::string input_;
  std::string output_;
  std::string format_;
  int64_t threads_ = available_cores();
};

const bool convert_registered = register_command<ConvertCommand>("convert");

}  // namespace
}  // namespace warpglass::cli
