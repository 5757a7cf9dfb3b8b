#include "report/advice_report.h"

#include <fmt/ranges.h>

#include "base/files.h"
#include "base/json.h"
#include "base/wording.h"
#include "report/text_report.h"

namespace warpglass {
namespace {

constexpr size_t kMostKernels = 15;

bool has_line(const Advice& advice) { return advice.place && advice.place->line != 0; }

std::string wrapped(std::string_view text, size_t indent) {
  constexpr size_t kColumns = 116;
  std::string lines;
  while (!text.empty()) {
    const size_t end = text.size() + indent > kColumns ? text.rfind(' ', kColumns - indent) : std::string_view::npos;
    lines += fmt::format("{:{}}{}\n", "", indent, printable(text.substr(0, end)));
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return lines;
}

std::string list_text(const std::vector<Advice>& list, double nanoseconds) {
  std::string text;
  for (const Advice& advice : list) {
    std::string place;
    if (has_line(advice)) {
      place = fmt::format(" at {}:{}", printable(Path(advice.place->file).filename().string()), advice.place->line);
    } else if (advice.place) {
      place = fmt::format(" at offset {:#06x} and the like (the code has no line information)", advice.place->offset);
    }
    text += fmt::format("{:>12} {:>6.2f}x  {}{}\n{}", duration_text(advice.time_share * nanoseconds),
                        1 / advice.time_share, advice.title, place, wrapped(advice.remedy, 22));
  }
  return text;
}

struct DistinctKernel {
  const KernelResult* first = nullptr;
  size_t launches = 0;
  double nanoseconds = 0;
};

std::vector<DistinctKernel> examined_kernels(const RunResult& run) {
  std::vector<DistinctKernel> kernels;
  for (const KernelResult& launch : run.kernels) {
    if (!launch.timing || !launch.advice || !launch.advice->is_examined) continue;
    const auto known =
        std::ranges::find(kernels, launch.advice, [](const DistinctKernel& each) { return each.first->advice; });
    DistinctKernel& kernel = known != kernels.end() ? *known : kernels.emplace_back(DistinctKernel{&launch});
    ++kernel.launches;
    kernel.nanoseconds += launch.timing->nanoseconds;
  }
  std::ranges::stable_sort(kernels, std::greater(), &DistinctKernel::nanoseconds);
  return kernels;
}

}  // namespace

Json advice_json(const std::vector<Advice>& list, double nanoseconds) {
  Json json = Json::array();
  for (const Advice& advice : list) {
    json.push_back({{"cause", advice.cause},
                    {"title", advice.title},
                    {"file", has_line(advice) ? Json(advice.place->file) : Json()},
                    {"line", has_line(advice) ? Json(advice.place->line) : Json()},
                    {"offset", advice.place ? Json(advice.place->offset) : Json()},
                    {"remedy", advice.remedy},
                    {"time_ns", advice.time_share * nanoseconds},
                    {"timed", advice.is_timed}});
  }
  return json;
}

std::string advice_summary(const RunResult& run) {
  if (!run.advice) return "";
  std::string text = "\nAdvice, each with the time if that cause alone is removed\n";
  if (!run.advice->list.empty()) {
    const double total_ns = run_total(run).nanoseconds;
    text += fmt::format("The whole run: {}\n{}", duration_text(total_ns), list_text(run.advice->list, total_ns));
  }
  const std::vector<DistinctKernel> kernels = examined_kernels(run);
  for (const auto& [first, launches, nanoseconds] : std::span(kernels).first(std::min(kernels.size(), kMostKernels))) {
    const KernelAdvice& advice = *first->advice;
    text += fmt::format(
        "[{}] {}: {}{}\n{}", first->index, short_kernel_name(first->header.kernel), duration_text(nanoseconds),
        launches == 1 ? "" : " in " + counted(launches, "launch", "launches"), list_text(advice.list, nanoseconds));
    text += wrapped(advice.list.empty() && advice.near_limit.empty() ? "None of the known causes costs it much."
                                                                     : advice.near_limit,
                    4);
    if (!advice.untried.empty())
      text += fmt::format("    Less likely, and not tried: {}.\n", fmt::join(advice.untried, "; "));
  }
  if (kernels.size() > kMostKernels)
    text += fmt::format("And {}, which --json and --report give.\n",
                        counted(kernels.size() - kMostKernels, "shorter kernel", "shorter kernels"));
  for (const std::string& note : run.advice->notes) text += note + '\n';
  return text;
}

}  // namespace warpglass
