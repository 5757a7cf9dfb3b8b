#include <fmt/format.h>

#include <algorithm>

#include "accelsim/convert.h"
#include "accelsim/native/export.h"
#include "base/error.h"
#include "base/staged_folder.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/write_error.h"
#include "cli/gpu_arguments.h"
#include "cli/own_inputs.h"
#include "emu/comparison.h"
#include "isa/atomics.h"
#include "run/launch_filter.h"
#include "trace/trace_writer.h"

namespace warpglass::cli {
namespace {

class Emulate : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("INPUT", input_, "A snapshot, or a folder of them");
    arguments.launch_filter(kernels_);
    gpu_.declare(arguments);
    arguments.number("--threads", threads_, 1, 1024, "Host threads; the trace is the same on any number");
    arguments.option("--write-memory", "FILE", memory_file_, "Write one snapshot's regions as the launch left them");
    arguments.option("-o,--output", "FOLDER", output_folder_, "Write a trace of each launch there");
    arguments.choice("--format", format_, {"native", "traceg", "tracez"},
                     "Of the traces; the last two are Accel-Sim's, with a kernelslist.g");
    arguments.choice("--schedule", schedule_, {"standard", "shaken"},
                     "The order of warps; shaken runs them in reverse and in tiny slices, and compares the outputs");
  }

  ExitStatus run() override {
    const GpuConfig gpu = gpu_.load();
    const std::vector<LaunchInput> found = find_inputs(input_);
    std::vector<LaunchInput> inputs;
    for (const size_t index : choose_launches(found, kernels_)) inputs.push_back(found[index]);
    for (const LaunchInput& input : inputs) {
      if (!input.is_snapshot()) throw InputError("{} is a trace; only a snapshot can be emulated", input.label);
      if (input.is_lean()) input.load_snapshot();  // which says what is lacking, once for all its launches
    }
    if (!memory_file_.empty())
      refuse_to_overwrite(gpu_.with_gpu_file(find_workload(input_).files), "--write-memory", memory_file_);
    if (!memory_file_.empty() && inputs.size() != 1)
      throw InputError("--write-memory takes one snapshot, but {} holds {}", input_, inputs.size());
    if (format_ != "native" && output_folder_.empty()) throw InputError("--format {} needs -o FOLDER", format_);
    if (!output_folder_.empty()) staged_.emplace(output_folder_);
    if (format_ != "native") scratch_.emplace();

    ExitStatus status = ExitStatus::done;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const std::string label = printable(inputs[index].label);
      try {
        const std::optional<Path> trace = trace_path(index, inputs.size());
        if (!emulate_one(inputs[index], gpu, trace)) status = std::max(status, ExitStatus::kernel_failed);
        if (scratch_) export_trace(*trace, index + 1);
      } catch (const KernelError& error) {
        fmt::print("{}: failed\n", label);
        std::fflush(stdout);
        fmt::print(stderr, "warpglass: {}: {}\n", label, error.what());
        status = std::max(status, ExitStatus::kernel_failed);
      } catch (const WriteError&) {
        throw;
      } catch (const InputError& error) {
        fmt::print(stderr, "warpglass: {}\n", inputs[index].naming_it(error.what()));
        status = ExitStatus::bad_input;
      }
      std::fflush(stdout);
    }
    // Where no launch gave a trace, the earlier ones stay.
    if (!staged_ || std::filesystem::is_empty(staged_->path())) return status;
    if (scratch_) accelsim::write_kernel_list(staged_->path() / accelsim::kKernelListName, exported_);
    staged_->commit(scratch_ ? nullptr : accelsim::is_numbered_trace);
    return status;
  }

 private:
  // Name order is running order.
  std::optional<Path> trace_path(size_t index, size_t count) const {
    if (!staged_) return std::nullopt;
    if (scratch_) return scratch_->path() / "native";
    const size_t digits = std::max<size_t>(3, std::to_string(count - 1).size());
    return staged_->path() / fmt::format("{:0{}}{}", index, digits, kTraceExtension);
  }

  void export_trace(const Path& native, size_t kernel_id) {
    const Path file = staged_->path() / fmt::format("kernel-{}.{}", kernel_id, format_);
    std::vector<std::string> notes;
    exported_.kernels.push_back(accelsim::export_kernel(native, kernel_id, file, notes));
    for (const std::string& note : notes) fmt::print(stderr, "note: {}: {}\n", file.filename().string(), note);
  }

  // False if the output is wrong.
  bool emulate_one(const LaunchInput& input, const GpuConfig& gpu, const std::optional<Path>& trace) const {
    const std::string label = printable(input.label);
    const int threads = static_cast<int>(threads_);
    Snapshot snapshot = input.load_snapshot();
    const std::optional<GpuResult> expected = input.load_gpu_result(snapshot);
    EmulationResult result;
    {
      ProgressBar bar(label);
      const bool needs_output = expected || !memory_file_.empty() || schedule_ == "shaken";
      result = emulate(snapshot, gpu,
                       {threads, trace, needs_output, bar.callback(),
                        schedule_ == "shaken" ? Schedule::shaken : Schedule::standard});
    }
    for (std::string_view text = result.printed; !text.empty();)
      fmt::print("{} prints: {}\n", label, printable(take_line(text)));
    if (!memory_file_.empty()) write_memory(snapshot);
    const std::string size = with_commas(result.warp_instructions) + " warp instructions";
    if (!expected) {
      fmt::print("{}: ran, with no GPU result to compare ({})\n", label, size);
      return schedule_ != "shaken" || agrees_with_standard_schedule(input, snapshot, gpu);
    }
    const Comparison comparison = compare_with_gpu(input.load_snapshot(), snapshot, *expected, gpu, threads);
    fmt::print("{}: {} ({})\n", label, name_of(comparison.verdict), size);
    if (comparison.verdict != Verdict::exact)
      fmt::print("  {} bytes differ; {}\n", with_commas(comparison.differing_bytes), comparison.detail);
    return comparison.verdict != Verdict::wrong;
  }

  bool agrees_with_standard_schedule(const LaunchInput& input, const Snapshot& shaken, const GpuConfig& gpu) const {
    Snapshot standard = input.load_snapshot();
    emulate(standard, gpu, {.threads = static_cast<int>(threads_)});
    uint64_t differing = 0;
    Address first = 0;
    for (size_t index = 0; index < standard.regions.size(); ++index) {
      const std::string_view one = standard.regions[index].content.view(), other = shaken.regions[index].content.view();
      for (size_t at = 0; at < one.size(); ++at) {
        if (one[at] != other[at] && differing++ == 0) first = standard.regions[index].address + at;
      }
    }
    if (differing == 0) {
      fmt::print("  both schedules give the same output; `warpglass check` finds the races that this hides\n");
      return true;
    }
    const std::vector<Instruction> code = parse_listing(standard.listing, "code.sass").instructions;
    const bool has_atomics = std::ranges::any_of(code, [](const Instruction& each) { return is_atomic(each); });
    fmt::print("  the schedules' outputs differ in {} bytes, from {:#x}; {}; try `warpglass check`\n",
               with_commas(differing), first,
               has_atomics ? "the order of its atomics, a race or uninitialised memory is the cause"
                           : "a race or uninitialised memory is the cause");
    return has_atomics;
  }

  void write_memory(const Snapshot& snapshot) const {
    AtomicFile file(memory_file_);
    for (const Region& region : snapshot.regions) file.write(region.content.view());
    file.commit();
  }

  std::string input_;
  std::string kernels_;
  GpuArguments gpu_;
  int64_t threads_ = available_cores();
  std::string memory_file_;
  std::string output_folder_;
  std::string format_ = "native";
  std::string schedule_ = "standard";
  std::optional<StagedFolder> staged_;
  std::optional<TemporaryFolder> scratch_;  // for the native trace that another format is made from
  accelsim::KernelList exported_;
};

const bool emulate_registered = register_command<Emulate>("emulate");

}  // namespace
}  // namespace warpglass::cli
