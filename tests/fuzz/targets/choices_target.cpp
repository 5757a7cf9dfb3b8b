// What people type to choose launches and findings, and the kernels' names that it is matched with.
#include "base/kernel_names.h"
#include "base/text.h"
#include "check/suppression.h"
#include "fuzz_target.h"
#include "report/text_report.h"
#include "workload/filter.h"

namespace warpglass::fuzz {
namespace {

// Matching wildcards takes time that grows fast with their number.
constexpr size_t kLongestChoice = 48;

void read_choices(std::string_view input) {
  const std::string choice = clean_text(std::string(take_file(input))).substr(0, kLongestChoice);
  const std::string kernel(input);
  kernel_name_with_functor(kernel);
  short_kernel_name(kernel);
  if (choice.starts_with('S')) {
    for (const check::Suppression& each : check::read_suppressions(scratch_file("suppressions", choice.substr(1))))
      each.covers({.kernel = kernel});
  } else {
    const LaunchFilter filter =
        choice.starts_with('N') ? LaunchFilter::of_numbers_from_one(choice.substr(1)) : LaunchFilter(choice);
    filter.takes(filter.last_index(), kernel, "model.layers.0");
  }
}

Seeds choice_seeds() {
  const std::string kernel =
      "_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_7MeanOpsIffffEEjfLi4ELi4EEEEEvT1_";
  Seeds seeds;
  for (const std::string& choice : std::vector<std::string>{"3,10-19,40-,*gemm*,tag:model.*",
                                                            "N1,7-9,12-",
                                                            "Sreduce@k.cu:7 # why\n@0x1a0\n",
                                                            {"\xff\xfe"
                                                             "2\0-\0"
                                                             "5\0",
                                                             8}})
    seeds.push_back(join_files({choice, kernel}));
  return seeds;
}

const Registration kChoices("choices", {read_choices, choice_seeds});

}  // namespace
}  // namespace warpglass::fuzz
