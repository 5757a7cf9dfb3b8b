#include "check/launch_check.h"

#include <algorithm>

#include "base/text.h"
#include "check/cluster_checker.h"
#include "emu/fault.h"
#include "emu/observed_run.h"
#include "launch/source_places.h"

namespace warpglass::check {
namespace {

constexpr uint64_t kBudgetOfLaterRuns = 8;

// Pairs of neighbours, which are the likeliest to share memory, spread from the first to the last. Empty for all.
std::vector<uint64_t> sample_clusters(const LaunchShape& shape, uint64_t most_blocks) {
  const uint64_t count = std::max<uint64_t>(most_blocks / shape.blocks_per_cluster(), 1);
  std::vector<uint64_t> sample;
  const uint64_t last_pair = std::max<uint64_t>((count - 1) / 2, 1);
  for (uint64_t at = 0; count < shape.clusters() && at < count; ++at)
    sample.push_back(at + (shape.clusters() - count) * (at / 2) / last_pair);
  return sample;
}

bool blocks_may_wait_for_each_other(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& instruction) {
    return instruction.has("STRONG") && instruction.op_class != OpClass::store &&
           !instruction.mnemonic.starts_with("RED");
  });
}

class LaunchChecker : public emu::LaunchMonitor {
 public:
  LaunchChecker(const std::vector<uint64_t>& sample, uint64_t shadow_bytes)
      : state{{}, ShadowMemory(shadow_bytes)}, sample_(sample) {}

  std::vector<bool> choose_instructions(const emu::Kernel& kernel) override {
    register_uses_ = wgmma_register_uses(kernel);
    const std::vector<uint8_t> awaited = groups_awaited_by_masks(kernel.program());
    std::vector<bool> chosen;
    for (const Instruction& instruction : kernel.program().instructions) {
      const bool is_access = instruction.op_class >= OpClass::load && instruction.space != Space::local;
      chosen.push_back(is_access || awaited[chosen.size()] != 0 || sync_kind_of(instruction) != SyncKind::none ||
                       (!register_uses_.empty() && register_uses_[chosen.size()].is_any));
    }
    return chosen;
  }

  void begin(const emu::Launch& launch) override { state.sites = sites_of(launch); }

  std::unique_ptr<emu::ClusterMonitor> watch(emu::Cluster& cluster) override {
    return std::make_unique<ClusterChecker>(
        state, register_uses_,
        [this](uint64_t index) { return sample_.empty() || std::ranges::binary_search(sample_, index); }, cluster);
  }

  LaunchState state;

 private:
  const std::vector<uint64_t>& sample_;
  std::vector<RegisterUse> register_uses_;
};

bool changes_output(const emu::Probe& probe, const Snapshot& output, Snapshot again, const GpuConfig& gpu,
                    const EmulationOptions& options) {
  try {
    emu::emulate_probed(again, gpu, options, probe);
  } catch (const KernelError&) {
    return true;
  }
  return !std::ranges::equal(output.regions, again.regions, [](const Region& a, const Region& b) {
    return a.address == b.address && a.content.view() == b.content.view();
  });
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  while (!text.empty()) lines += (lines.empty() ? "" : "\n") + printable(take_line(text));
  return lines;
}

}  // namespace

LaunchFindings check_launch(const std::function<Snapshot()>& load, const GpuConfig& whole_gpu,
                            const CheckOptions& options) {
  Snapshot snapshot = load();
  const LaunchHeader& header = snapshot.header;
  const GpuConfig gpu = share_of(whole_gpu, header);
  const Program program = parse_listing(snapshot.listing, "code.sass");
  const std::vector<uint64_t> sample = sample_clusters(header.shape, options.most_blocks);
  LaunchChecker checker(sample, options.shadow_bytes);
  emu::Probe probe = {.program = &program, .monitor = &checker};
  if (!blocks_may_wait_for_each_other(program)) probe.chosen_clusters = sample;
  EmulationOptions emulation = {.progress = options.progress, .memory_source = options.memory_source};

  std::optional<Finding> fault;
  try {
    // A spoiled value must not keep a later run going for long.
    emulation.instruction_budget =
        kBudgetOfLaterRuns * emu::emulate_probed(snapshot, gpu, emulation, probe).warp_instructions;
  } catch (const KernelError& error) {
    if (emu::KernelFault::of(error) == emu::Fault::none) throw;
    fault = {"fault", Severity::error, printable_lines(with_source_lines(error.what(), header)), "", header.kernel};
  }

  const HazardLog& log = checker.state.log;
  const auto matters = [&](emu::LaunchMonitor* spoiler, bool poisons_shared) {
    probe.monitor = spoiler;
    probe.poisons_shared = poisons_shared;
    return fault || changes_output(probe, snapshot, load(), gpu, emulation);
  };
  LoadSpoiler spoiler(log.racing_loads());
  const ReadsThatMatter matter = {log.has_unwritten_reads() && matters(nullptr, true),
                                  !log.racing_loads().empty() && matters(&spoiler, false)};
  LaunchFindings found = {log.findings(header, program, checker.state.sites, matter)};
  if (fault) {
    found.findings.push_back(std::move(*fault));
    found.gaps.emplace_back("launches beyond their fault");
  }
  if (!sample.empty())
    found.gaps.push_back(fmt::format("launches beyond a sample of {} of their blocks",
                                     with_commas(sample.size() * header.shape.blocks_per_cluster())));
  if (checker.state.global.has_forgotten())
    found.gaps.emplace_back(
        "launches for races between their early and late global accesses, whose history outgrew its memory");
  return found;
}

}  // namespace warpglass::check
