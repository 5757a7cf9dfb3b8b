#include "check/hazards.h"

#include <fmt/format.h>

#include <algorithm>

#include "launch/source_places.h"

namespace warpglass::check {
namespace {

constexpr uint32_t kNoInstruction = UINT32_MAX;

struct HazardText {
  Hazard hazard;
  Severity severity;
  const char* kind;
  const char* message;
  const char* missing = nullptr;  // null where it depends on the two accesses
};

using enum Severity;

constexpr const char* kProxyFence = "fence.proxy.async, after the first access and before the second";
constexpr const char* kReleaseFence =
    "a fence of cluster scope after the write, as barrier.cluster.arrive without .relaxed has";

// In the order of Hazard.
constexpr HazardText kHazardTexts[] = {
    {Hazard::race, error, "race", "data race"},
    {Hazard::race_of_global_load, error, "race", "data race"},
    {Hazard::race_of_narrow_scope, error, "race", "data race between atomic accesses whose scope is only their block",
     "a scope that includes both blocks, such as .gpu"},
    {Hazard::race_of_equal_values, warning, "same_value_race", "race between writes of the same value"},
    {Hazard::race_on_plain_flag, warning, "plain_flag", "a flag that is polled is written with a plain store",
     "a volatile or atomic store"},
    {Hazard::race_of_lanes, error, "race", "data race between lanes of one warp",
     "__syncwarp() between them, or an address for each lane"},
    {Hazard::race_of_converged_lanes, warning, "warp_synchronous", "lanes share data only by running in lockstep",
     "__syncwarp() between them"},
    {Hazard::release_fence, error, "race", "a write reaches another block of the cluster with no release fence",
     kReleaseFence},
    {Hazard::release_fence_of_own_shared, warning, "release_fence",
     "a block's shared memory is handed to another with no release fence", kReleaseFence},
    {Hazard::acquire_fence, warning, "acquire_fence", "data is taken from another block with no acquire fence",
     "an acquiring load of the flag, or __threadfence() after reading it"},
    {Hazard::in_flight, error, "in_flight", "memory is used while asynchronous work on it is in flight"},
    {Hazard::wgmma_registers, error, "wgmma_registers", "a WGMMA's registers are used while it is in flight",
     "wgmma.wait_group for its group"},
    {Hazard::wgmma_fence, error, "wgmma_registers",
     "a WGMMA takes registers that were written since the last wgmma.fence", "wgmma.fence between them"},
    {Hazard::first_wgmma_fence, error, "wgmma_registers", "a warpgroup's first WGMMA has no wgmma.fence before it",
     "wgmma.fence"},
    {Hazard::proxy_fence, error, "proxy_fence", "asynchronous work follows a plain write with no proxy fence",
     kProxyFence},
    {Hazard::proxy_fence_after_read, warning, "proxy_fence",
     "a bulk copy overwrites what was read, with no proxy fence", kProxyFence},
    {Hazard::proxy_fence_after_copy, warning, "proxy_fence", "asynchronous work follows cp.async with no proxy fence",
     kProxyFence},
    {Hazard::unwritten_read, error, "uninitialised_read", "read of shared memory that nothing wrote",
     "a write before it"},
    {Hazard::outside_read, error, "out_of_bounds", "read outside the block's shared memory",
     "an index within the array"},
    {Hazard::outside_write, error, "out_of_bounds", "write outside the block's shared memory",
     "an index within the array"},
    {Hazard::mbarrier_uninitialised, error, "mbarrier", "use of an mbarrier that was not initialised",
     "mbarrier.init, and a barrier after it"},
    {Hazard::mbarrier_unordered_use, error, "mbarrier", "an mbarrier is used while it may be written"},
    {Hazard::mbarrier_excess_arrival, error, "mbarrier", "more arrivals at an mbarrier than its phase expects",
     "a count in mbarrier.init that matches the arrivals"},
    {Hazard::mbarrier_unseen_phase, error, "mbarrier",
     "an arrival at an mbarrier may come before the last phase has ended",
     "a wait for that phase, by this warp or by one that it follows"},
    {Hazard::exit_in_flight, error, "exit_in_flight",
     "a block exits while asynchronous work on its shared memory is in flight"},
    {Hazard::exit_before_store_is_read, warning, "exit_in_flight",
     "a block exits before its last bulk store has read its shared memory"},
    {Hazard::exit_before_remote_access, error, "remote_lifetime",
     "a block may exit before another has accessed its shared memory", "a cluster barrier before the exit"},
    {Hazard::remote_access_before_start, error, "remote_lifetime",
     "a block's shared memory is accessed before the block is known to have started",
     "a cluster barrier before the access"},
};
static_assert(std::ranges::all_of(kHazardTexts, [](const HazardText& text) {
  return &text == &kHazardTexts[static_cast<int>(text.hazard)];
}));

const HazardText& text_of(Hazard hazard) { return kHazardTexts[static_cast<int>(hazard)]; }
bool reads_unwritten(Hazard hazard) { return hazard == Hazard::unwritten_read || hazard == Hazard::outside_read; }

class FindingWriter {
 public:
  FindingWriter(const LaunchHeader& header, const Program& program, const std::vector<Site>& sites)
      : header_(header), program_(program), sites_(sites) {}

  Finding finding_of(const HazardCase& found) const {
    const HazardText& text = text_of(found.hazard);
    Finding finding = {text.kind, text.severity, text.message,
                       text.missing != nullptr ? text.missing : missing_for(found), header_.kernel};
    for (const std::optional<AccessRecord>& access : {found.earlier, found.later}) {
      if (access) finding.accesses.push_back(place_of(*access));
    }
    if (!found.space) return finding;
    const bool is_shared = *found.space == Space::shared;
    finding.location = {std::string(name_of(*found.space)),
                        is_shared ? found.address & emu::kSharedOffsetMask : found.address};
    if (is_shared)
      finding.location->block =
          header_.shape.block_index((found.later ? found.later : found.earlier).value_or(AccessRecord()).cluster,
                                    found.address >> emu::kRankShift);
    return finding;
  }

 private:
  uint64_t block_of(const AccessRecord& access) const {
    return header_.shape.block_index(access.cluster, access.warp / header_.shape.warps_per_block());
  }

  FoundAccess place_of(const AccessRecord& access) const {
    const Instruction& instruction = program_.instructions[access.instruction];
    const SourceLine* const source = source_line_at(header_, instruction.offset);
    return {access.writes,
            instruction.offset,
            instruction.text,
            source != nullptr ? source->file : "",
            source != nullptr ? source->line : 0,
            block_of(access),
            access.warp % header_.shape.warps_per_block()};
  }

  static const char* wait_for(const Site& site, bool writes, bool is_shared) {
    if (site.async == AsyncKind::copy) return "cp.async.wait_group for the copy's group";
    if (site.async == AsyncKind::wgmma) return "wgmma.wait_group for the WGMMA's group";
    if (writes == is_shared) return "a wait on the mbarrier that the copy completes";
    return writes ? "cp.async.bulk.wait_group, without .read, for the copy's group"
                  : "cp.async.bulk.wait_group for the copy's group";
  }

  const char* barrier_between(const AccessRecord& a, const AccessRecord& b) const {
    if (a.cluster != b.cluster)
      return "a release and an acquire between the blocks (__threadfence() and a flag), or atomics for both accesses";
    return block_of(a) == block_of(b) ? "a barrier between the warps (__syncthreads(), a named barrier or an mbarrier)"
                                      : "a cluster barrier or an mbarrier between the blocks";
  }

  // The emulator may have run the two in either order.
  std::string missing_for(const HazardCase& found) const {
    const AccessRecord earlier = found.earlier.value_or(AccessRecord());
    const bool is_shared = found.space == Space::shared;
    const Site& site = sites_[earlier.instruction];
    if (!found.later) return fmt::format("{}, before the exit", wait_for(site, earlier.writes, is_shared));
    const bool is_one_warp = earlier.cluster == found.later->cluster && earlier.warp == found.later->warp;
    std::string barrier = barrier_between(earlier, *found.later);
    if (site.async != AsyncKind::none)
      return fmt::format("{}{}", wait_for(site, earlier.writes, is_shared),
                         is_one_warp ? "" : ", by this warp or before " + barrier);
    const Site& later = sites_[found.later->instruction];
    if (later.async == AsyncKind::none || later.is_mbarrier) return barrier;
    return fmt::format("{}; or, if the second is meant to come first, {}", barrier,
                       wait_for(later, found.later->writes, is_shared));
  }

  const LaunchHeader& header_;
  const Program& program_;
  const std::vector<Site>& sites_;
};

}  // namespace

void HazardLog::add(const HazardCase& found) {
  const uint32_t first = found.earlier ? found.earlier->instruction : kNoInstruction;
  const uint32_t second = found.later ? found.later->instruction : kNoInstruction;
  Counted& known = cases_[{std::min(first, second), std::max(first, second), reads_unwritten(found.hazard)}];
  if (found.hazard == Hazard::race_of_global_load && found.earlier && found.later) {
    const AccessRecord& load = found.earlier->writes ? *found.later : *found.earlier;
    racing_loads_.emplace(load.instruction, load.warp);
  }
  // An error takes the place of a warning, and work in flight says more than its race with what came before.
  const bool is_worse = text_of(found.hazard).severity > text_of(known.first.hazard).severity;
  if (known.count == 0 || is_worse) known = {found};
  if (found.hazard == Hazard::in_flight && known.first.hazard == Hazard::race) known.first = found;
  if (found.hazard == Hazard::race && known.first.hazard == Hazard::race_of_global_load) known.first = found;
  if (text_of(found.hazard).severity == text_of(known.first.hazard).severity &&
      std::exchange(known.last_seen_at, executed_) != executed_)
    ++known.count;
}

// A read that came too early found nothing, and then met the write that it should have waited for.
bool HazardLog::is_explained_by_race(const HazardCase& found) const {
  const uint32_t instruction = found.later.value_or(AccessRecord()).instruction;
  return (found.hazard == Hazard::unwritten_read || found.hazard == Hazard::mbarrier_uninitialised) &&
         std::ranges::any_of(cases_, [&](const auto& other) {
           const Hazard hazard = other.second.first.hazard;
           return (hazard == Hazard::race || hazard == Hazard::in_flight || hazard == Hazard::mbarrier_unordered_use) &&
                  (std::get<0>(other.first) == instruction || std::get<1>(other.first) == instruction);
         });
}

// A plain load that only looks ahead at a flag, which is polled elsewhere.
bool HazardLog::is_race_on_flag(const HazardCase& found, const std::vector<Site>& sites) const {
  const auto only_writer = [](const HazardCase& race) {
    if (!race.earlier || !race.later || race.earlier->writes == race.later->writes) return kNoInstruction;
    return race.earlier->writes ? race.earlier->instruction : race.later->instruction;
  };
  const uint32_t store = only_writer(found);
  return found.hazard == Hazard::race && store != kNoInstruction && sites[store].may_release &&
         std::ranges::any_of(cases_, [&](const auto& other) {
           return other.second.first.hazard == Hazard::race_on_plain_flag && only_writer(other.second.first) == store;
         });
}

bool HazardLog::has_unwritten_reads() const {
  return std::ranges::any_of(cases_, [&](const auto& known) {
    return reads_unwritten(known.second.first.hazard) && !is_explained_by_race(known.second.first);
  });
}

std::vector<Finding> HazardLog::findings(const LaunchHeader& header, const Program& program,
                                         const std::vector<Site>& sites, ReadsThatMatter matter) const {
  const FindingWriter writer(header, program, sites);
  std::vector<Finding> all;
  for (const auto& [pair, known] : cases_) {
    if (is_explained_by_race(known.first)) continue;
    HazardCase found = known.first;
    if (is_race_on_flag(found, sites)) found.hazard = Hazard::race_on_plain_flag;
    Finding& finding = all.emplace_back(writer.finding_of(found));
    finding.count = known.count;
    const bool is_unused = reads_unwritten(found.hazard)
                               ? !matter.unwritten
                               : found.hazard == Hazard::race_of_global_load && !matter.racing;
    if (!is_unused) continue;
    finding.severity = warning;
    finding.message += "; the output does not depend on what was read";
  }
  return all;
}

}  // namespace warpglass::check
