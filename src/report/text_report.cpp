#include "report/text_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace warpglass {
namespace {

constexpr size_t kLongestName = 100;

std::string duration_text(double nanoseconds) {
  return nanoseconds < 1e6 ? fmt::format("{:.2f} us", nanoseconds / 1e3) : fmt::format("{:.3f} ms", nanoseconds / 1e6);
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

std::string hit_rate(uint64_t hits, uint64_t sectors) {
  return sectors == 0 ? "no reads" : percent(1.0 * hits / sectors) + " hits";
}

std::string leading(const std::vector<Share>& shares, size_t most) {
  std::vector<std::string> parts;
  for (const Share& share : shares) {
    if (parts.empty() || (parts.size() < most && share.fraction >= 0.02))
      parts.push_back((share.title.empty() ? share.name : share.title) + ' ' + percent(share.fraction));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string total_line(const std::string& label, const Total& total) {
  return fmt::format("{}: {} for {} kernel{} back to back, {} of it in the kernels\n", printable(label),
                     duration_text(total.nanoseconds), total.kernels, total.kernels == 1 ? "" : "s",
                     duration_text(total.kernel_nanoseconds));
}

}  // namespace

std::string short_kernel_name(const std::string& mangled) {
  std::string name = demangle(mangled);
  if (name != mangled && name.ends_with(')')) {
    int depth = 0;
    size_t open = name.size();
    do {
      --open;
      depth += name[open] == ')' ? 1 : name[open] == '(' ? -1 : 0;
    } while (depth > 0 && open > 0);
    name.erase(open);
    if (name.starts_with("void ")) name.erase(0, 5);
  }
  return printable(name.size() > kLongestName ? name.substr(0, kLongestName - 3) + "..." : name);
}

std::string kernel_summary(const KernelResult& kernel, const GpuConfig& gpu) {
  const LaunchShape& shape = kernel.header.shape;
  std::string text = fmt::format("[{}] {}\n", kernel.index, short_kernel_name(kernel.header.kernel));
  const auto row = [&](const char* label, const std::string& value) {
    text += fmt::format("    {:<11}{}\n", label, value);
  };
  if (!kernel.header.tag.empty()) row("layer", printable(kernel.header.tag));
  if (!kernel.timing) {
    row("failed", kernel.error.substr(0, kernel.error.find('\n')));
    return text;
  }
  const KernelTiming& timing = *kernel.timing;
  const Counters& counters = timing.counters;
  row("cycles", fmt::format("{} as Nsight Compute counts them, {} without its fixed cost",
                            with_commas(profiled_cycles(timing, gpu)), with_commas(timing.cycles)));
  row("time",
      fmt::format("{} for {} warp instructions{}", duration_text(timing.nanoseconds),
                  with_commas(timing.warp_instructions),
                  kernel.reused_from ? fmt::format(" (reused from [{}], not simulated)", *kernel.reused_from) : ""));
  row("launch", fmt::format("grid {}, block {}{}", to_string(shape.grid), to_string(shape.block),
                            shape.cluster ? ", cluster " + to_string(*shape.cluster) : ""));
  row("occupancy", fmt::format("{} of the warp slots; an SM fits {} block{}, limited by {}",
                               percent(achieved_occupancy(timing, gpu)), timing.occupancy.blocks_per_sm,
                               timing.occupancy.blocks_per_sm == 1 ? "" : "s", timing.occupancy.limit));
  row("busiest", leading(unit_utilisation(timing, gpu), 3));
  row("memory", fmt::format("L1 {}, L2 {}, DRAM {:.0f} GB/s",
                            hit_rate(counters[Counter::l1_load_hits], counters[Counter::l1_load_sectors]),
                            hit_rate(counters[Counter::l2_read_hits], counters[Counter::l2_read_sectors]),
                            dram_bytes_per_ns(timing)));
  row("stalls", leading(stall_shares(counters), 4));
  return text;
}

std::string run_summary(const RunResult& run) {
  std::string text;
  for (const Total& total : totals_by_tag(run)) text += total_line(total.tag.empty() ? "(no layer)" : total.tag, total);
  const Total total = run_total(run);
  if (total.kernels > 1) text += total_line("Total on " + *run.gpu.chip.name, total);
  if (const size_t failed = run.kernels.size() - total.kernels; failed != 0)
    text += fmt::format("{} of {} kernels failed\n", failed, run.kernels.size());
  return text.empty() ? text : '\n' + text;
}

}  // namespace warpglass
