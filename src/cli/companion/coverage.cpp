#include "coverage/coverage.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "cli/command.h"

namespace warpglass::cli {
namespace {

void print_gaps(const Coverage& coverage) {
  constexpr size_t kMostNameLetters = 100;
  std::vector<std::pair<std::string, Gap>> gaps(coverage.gaps.begin(), coverage.gaps.end());
  std::stable_sort(gaps.begin(), gaps.end(),
                   [](const auto& a, const auto& b) { return a.second.kernels > b.second.kernels; });
  for (const auto& [name, gap] : gaps) {
    fmt::print("  {:>7}  {:<7}  {}: {}\n", with_commas(gap.kernels), gap.refused ? "refused" : "lacking",
               printable(name), gap.reason);
    fmt::print("{:20}as in {:.{}}\n", "", printable(demangle(gap.example)), kMostNameLetters);
  }
}

void print_counts(const std::string& name, const Coverage& coverage) {
  fmt::print("{}: {} of {} kernels supported, {} lacking something, {} refused\n", printable(name),
             with_commas(coverage.supported), with_commas(coverage.kernels()), with_commas(coverage.lacking),
             with_commas(coverage.refused));
}

class CoverageCommand : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.positional("FILE", inputs_, "Snapshots, captures, cubins, executables or shared libraries");
    arguments.number("--threads", threads_, 1, 1024, "Threads to use (default: one for each core)");
  }

  ExitStatus run() override {
    Coverage total;
    for (const std::string& input : inputs_) {
      const Coverage coverage = measure_coverage(input, static_cast<int>(threads_));
      print_counts(input, coverage);
      print_gaps(coverage);
      if (coverage.ptx_modules != 0 || (coverage.kernels() == 0 && coverage.cubins_for_other_gpus != 0)) {
        fmt::print("  not examined: {} PTX modules, and {} cubins for other GPUs\n", with_commas(coverage.ptx_modules),
                   with_commas(coverage.cubins_for_other_gpus));
      }
      total.supported += coverage.supported;
      total.lacking += coverage.lacking;
      total.refused += coverage.refused;
    }
    if (total.kernels() == 0)
      throw InputError("found no sm_90 machine code; compile with -arch=sm_90a, or capture a run");
    if (inputs_.size() > 1) print_counts("In all", total);
    return total.supported == total.kernels() ? ExitStatus::done : ExitStatus::kernel_failed;
  }

 private:
  std::vector<std::string> inputs_;
  int64_t threads_ = available_cores();
};

const bool coverage_registered = register_command<CoverageCommand>("coverage");

}  // namespace
}  // namespace warpglass::cli
