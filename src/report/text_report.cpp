#include "report/text_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/kernel_names.h"
#include "base/text.h"
#include "base/wording.h"
#include "gpu/policy_catalogue.h"
#include "report/advice_report.h"
#include "report/policy_report.h"
#include "report/run_energy.h"

namespace warpglass {
namespace {

constexpr size_t kLongestName = 100;
constexpr size_t kMostRows = 15;
constexpr size_t kMostLayers = 40;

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

std::string energy_text(const Energy& energy, double nanoseconds) {
  const double joules = energy.total();
  std::vector<Share> shares;
  for (size_t index = 0; index < energy.joules.size(); ++index)
    shares.push_back({kComponents[index].title, joules > 0 ? energy.joules[index] / joules : 0});
  std::ranges::stable_sort(shares, std::greater(), &Share::fraction);
  return fmt::format("{} at {:.0f} W: {}",
                     joules < 1 ? fmt::format("{:.2f} mJ", joules * 1e3) : fmt::format("{:.2f} J", joules),
                     watts(joules, nanoseconds), leading(shares, 3));
}

std::string governor_text(const RunResult& run) {
  if (!run.sustained || names_object(run.gpu, run.gpu.chip.governor)) return "";
  const ChipConfig& chip = run.gpu.chip;
  const double full_mhz = run.sustained->full_clock_mhz;
  if (chip.sm_clock >= full_mhz)
    return fmt::format("Sustained: within the limit of {:g} W, at the full {:g} MHz\n", *chip.power_limit, full_mhz);
  return fmt::format("Sustained: to hold {:g} W, the governor lowers the clock from {:g} to {:g} MHz\n",
                     *chip.power_limit, full_mhz, *chip.sm_clock);
}

std::string cut_to_line(const std::string& name) {
  return printable(name.size() > kLongestName ? name.substr(0, kLongestName - 3) + "..." : name);
}

std::string contents_of(const Total& total) {
  std::vector<std::string> parts;
  if (total.kernels != 0 || total.transfers == 0) parts.push_back(counted(total.kernels, "kernel", "kernels"));
  if (total.transfers != 0) parts.push_back(counted(total.transfers, "copy or memset", "copies and memsets"));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string incomplete_mark(const Total& total) {
  if (total.unfinished != 0) return " (partial)";
  return total.failed == 0 ? "" : fmt::format(" (incomplete: {} failed)", counted(total.failed, "launch", "launches"));
}

std::string table_of(const char* title, std::span<const Total> parts, size_t most, const char* unnamed,
                     const Total& whole) {
  std::string text = parts.empty() ? "" : fmt::format("\n{}\n", title);
  for (const Total& part : parts.first(std::min(parts.size(), most))) {
    text += fmt::format("{:>12} {:>4}  {}: {}{}\n", duration_text(part.nanoseconds),
                        percent(whole.nanoseconds > 0 ? part.nanoseconds / whole.nanoseconds : 0),
                        part.tag.empty() ? unnamed : cut_to_line(part.tag), contents_of(part), incomplete_mark(part));
  }
  if (parts.size() <= most) return text;
  return text + fmt::format("{:19}and {} more, which --json gives\n", "", with_commas(parts.size() - most));
}

// "model.layers.7.mlp" becomes "model.layers.*.mlp".
std::string without_numbers(const std::string& tag) {
  std::vector<std::string_view> parts = split(tag, '.');
  for (std::string_view& part : parts) part = parse_integer(part) ? "*" : part;
  return fmt::format("{}", fmt::join(parts, "."));
}

// Too many layers for the screen are folded into their kinds, the longest first.
std::vector<Total> layers_to_show(const RunResult& run) {
  const std::vector<Total> layers = totals_by_tag(run);
  return layers.size() <= kMostLayers ? layers : totals_by_renamed_tag(run, without_numbers);
}

std::string tables_of(const RunResult& run, const Total& whole) {
  std::vector<Total> kernels = totals_by_kernel(run);
  for (Total& kernel : kernels) kernel.tag = short_kernel_name(kernel.tag);
  return table_of("By operator", totals_by_operator(run), kMostRows, "(no operator)", whole) +
         table_of("By kernel", kernels, kMostRows, "(no kernel)", whole) +
         table_of("By layer", layers_to_show(run), kMostLayers, "(no layer)", whole);
}

constexpr double kNotableMergedShare = 0.1;

double merged_share(const Counters& counters) {
  const auto merged = static_cast<double>(counters[Counter::merged_sectors]);
  return merged / std::max(1.0, merged + static_cast<double>(counters[Counter::l2_read_sectors]));
}

}  // namespace

std::string duration_text(double nanoseconds) {
  return nanoseconds < 1e6 ? fmt::format("{:.2f} us", nanoseconds / 1e3) : fmt::format("{:.3f} ms", nanoseconds / 1e6);
}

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
  if (name.size() <= kLongestName) return printable(name);
  // What tells PyTorch's elementwise kernels apart, their functor, comes after many namespaces.
  const std::string plain = plain_kernel_name(mangled), applied = kernel_name_with_functor(mangled);
  const size_t start = name.find(plain);
  return cut_to_line(applied != plain || start == std::string::npos ? applied : name.substr(start));
}

std::string kernel_summary(const KernelResult& kernel, const GpuConfig& gpu) {
  const LaunchShape& shape = kernel.header.shape;
  std::string text = fmt::format("[{}] {}\n", kernel.index, short_kernel_name(kernel.header.kernel));
  const auto row = [&](const char* label, const std::string& value) {
    text += fmt::format("    {:<11}{}\n", label, value);
  };
  if (!kernel.header.tag.empty()) row("layer", printable(kernel.header.tag));
  if (!kernel.header.torch_operator.empty()) row("operator", cut_to_line(kernel.header.torch_operator));
  if (!kernel.timing) {
    row("failed", kernel.error.substr(0, kernel.error.find('\n')));
    return text;
  }
  const KernelTiming& timing = *kernel.timing;
  const Counters& counters = timing.counters;
  row("cycles",
      fmt::format("{} as Nsight Compute counts them, {} without its fixed cost",
                  with_commas(profiled_cycles(timing, gpu)), with_commas(timing.cycles + timing.cycles_of_faster_gpc)));
  row("time",
      fmt::format("{} for {} warp instructions{}", duration_text(timing.nanoseconds),
                  with_commas(timing.warp_instructions),
                  kernel.reused_from ? fmt::format(" (estimated; reused from [{}])", *kernel.reused_from) : ""));
  const Energy energy = board_energy({.nanoseconds = timing.nanoseconds, .kernel = &kernel}, gpu);
  row("energy",
      energy_text(energy, timing.nanoseconds) + (kernel.header.operands ? "" : " (typical operands assumed)"));
  if (kernel.is_steered_by_clock)
    row("caution", "its path depends on clock(), so the length of its waits may be far off");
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
  if (const double share = merged_share(counters); share >= kNotableMergedShare) {
    row("sharing",
        fmt::format("GPCs merge {} of the reads; other numbers of SMs put other blocks together, and change that",
                    percent(share)));
  }
  row("stalls", leading(stall_shares(counters), 4));
  return text;
}

std::string run_summary(const RunResult& run) {
  const Total total = run_total(run);
  std::string text;
  const bool has_several_nodes = run.kernels.size() != 1 || total.transfers != 0 || run.unfinished != 0;
  if (has_several_nodes) {
    text += fmt::format("\nTotal on {}{}: {} for {}{}; the kernels add up to {}\n", printable(*run.gpu.chip.name),
                        incomplete_mark(total), duration_text(total.nanoseconds), contents_of(total),
                        run.launch_mode ? fmt::format(" in {} mode", name_of(*run.launch_mode)) : "",
                        duration_text(total.kernel_nanoseconds));
    if (const double error = run.sampling_error_ns.value_or(0); error > 0)
      text += fmt::format("Sampling interval: {} to {}\n", duration_text(total.nanoseconds - error),
                          duration_text(total.nanoseconds + error));
    text += fmt::format("Energy: {}\n{}", energy_text(run_energy(run), total.nanoseconds), governor_text(run));
    for (const std::string& note : notes_on_total(run)) text += note + '\n';
  } else {
    text += governor_text(run);
    for (const std::string& note : notes_on_clock(run)) text += note + '\n';
  }
  if (!run.omissions.empty()) text += text.empty() ? "\nLeft out:\n" : "Left out:\n";
  for (const auto& [what, count] : run.omissions)
    text += fmt::format("{:>12} {}\n", with_commas(count), printable(what));
  if (total.failed != 0)
    text += fmt::format("{}{} of {} kernels failed\n", text.empty() ? "\n" : "", total.failed, run.kernels.size());
  return (has_several_nodes ? text + tables_of(run, total) : text) + policy_summary(run) + advice_summary(run);
}

}  // namespace warpglass
