#include "model/memory/warming.h"

#include <algorithm>
#include <utility>

#include "model/hosting/cache_policies.h"

namespace warpglass {
namespace {

uint64_t bytes_in(double mebibytes) { return static_cast<uint64_t>(mebibytes * (1 << 20)); }

// A line's set in one partition.
struct LineInSet {
  SectoredCache* slice;
  uint32_t set;
  LineAddress line;
};

LineInSet place_in(WarmState& state, const Machine& machine, LineAddress line, int partition, int home) {
  SectoredCache& slice = state.l2[machine.slice_for(line, partition, home)];
  return {&slice, slice.set_for(machine.index_in_slice(line, home)), line};
}

SectoredCache::Line& use_line(const LineInSet& place) {
  const auto [slice, set, line] = place;
  SectoredCache& cache = *slice;
  CachePolicies* const policies = cache.policies();
  if (policies == nullptr) return cache.access(set, line).line;
  Counters* const counters = policies->count_into(nullptr);
  policy::Access access = {.line = {number_of(line)}, .kind = policy::AccessKind::warming};
  SectoredCache::Line& used = look_up(cache, set, access).line;
  policies->count_into(counters);
  return used;
}

// The host's cache misses of a batch overlap.
template <class Change>
void use_lines_at_home(WarmState& state, const Machine& machine, LineAddress first, uint64_t count,
                       const Change& change) {
  std::array<LineInSet, 16> places;
  for (uint64_t done = 0; done < count; done += places.size()) {
    const auto batch = std::span(places).first(std::min<uint64_t>(places.size(), count - done));
    for (LineAddress line = first + done; LineInSet & place : batch) {
      const int home = machine.home_partition(line);
      place = place_in(state, machine, std::exchange(line, line + 1), home, home);
      place.slice->prefetch(place.set);
    }
    for (const LineInSet& place : batch) change(use_line(place));
  }
}

// Half of the lines belong to an SM of the other partition, which then keeps a copy.
void touch(WarmState& state, const Machine& machine, LineAddress number, bool writes) {
  const int home = machine.home_partition(number);
  const LineInSet at_home = place_in(state, machine, number, home, home);
  SectoredCache::Line& line = use_line(at_home);
  line.present = kWholeLine;
  const int partition = static_cast<int>((number_of(number) * 0x9e3779b97f4a7c15 >> 40) % machine.partitions);
  if (partition != home) {
    use_line(place_in(state, machine, number, partition, home)).present = kWholeLine;
    line.copies |= 1 << partition;
  }
  if (!writes || std::exchange(line.dirty, kWholeLine) != 0) return;
  if (SectoredCache::Line* const oldest = at_home.slice->excess_dirty(at_home.set, machine.most_dirty_ways()))
    oldest->dirty = 0;
}

}  // namespace

WarmState cold_state(const Machine& machine) {
  WarmState state = {.translations = std::vector<Tlb>(machine.gpcs)};
  state.l2.reserve(machine.slices);
  for (int slice = 0; slice < machine.slices; ++slice) {
    state.l2.emplace_back(bytes_in(machine.gpu.l2.size / machine.slices), machine.gpu.l2.ways, machine.l2_replacement);
    if (machine.has_policy_objects) CachePolicies::install(state.l2.back(), machine.gpu, policy::Unit::l2_slice, slice);
  }
  return state;
}

void flush(WarmState& state) {
  for (SectoredCache& cache : state.l2) {
    cache.clear();
    if (cache.policies() != nullptr) cache.policies()->renew();
  }
  for (Tlb& translations : state.translations) translations.clear();
}

void require_page_walks(WarmState& state, std::span<const uint64_t> regions) {
  for (Tlb& translations : state.translations) {
    for (const uint64_t region : regions) translations[region] = kNever;
  }
}

void warm(WarmState& state, const Machine& machine, AddressRange range) {
  const uint64_t bytes = std::min(range.bytes, bytes_in(machine.gpu.l2.size));
  const Address first = range.end() - bytes;
  use_lines_at_home(state, machine, line_holding(first), divide_up<uint64_t>(first % kLineBytes + bytes, kLineBytes),
                    [](SectoredCache::Line& line) { line.present = kWholeLine; });
}

void warm(WarmState& state, const Machine& machine, const Footprint& footprint) {
  constexpr uint64_t kMostTurns = 256;
  constexpr uint64_t kStrayAreas = 64;
  const uint64_t l2_bytes = bytes_in(machine.gpu.l2.size);
  std::vector<AddressRange> runs(footprint.read.begin(), footprint.read.end());
  runs.insert(runs.end(), footprint.written.begin(), footprint.written.end());
  uint64_t listed = 0;
  for (const AddressRange& run : joined(runs)) listed += run.bytes;
  const uint64_t all = std::max({footprint.bytes, listed, uint64_t{1}});
  const double kept = std::min(1.0, static_cast<double>(l2_bytes) / static_cast<double>(all));
  const auto kept_lines = [&](uint64_t bytes) {
    return static_cast<uint64_t>(kept * static_cast<double>(divide_up<uint64_t>(bytes, kLineBytes)));
  };
  struct Sweep {
    LineAddress first;
    uint64_t lines;
    bool writes;
  };
  std::vector<Sweep> sweeps = {
      {kFirstUnbackedLine + (1 + footprint.serial % kStrayAreas) * l2_bytes, kept_lines(all - listed), false}};
  for (size_t index = 0; index < runs.size(); ++index) {
    const uint64_t lines = kept_lines(runs[index].bytes);
    sweeps.push_back({LineAddress(divide_up<Address>(runs[index].end(), kLineBytes) - lines), lines,
                      index >= footprint.read.size()});
  }
  const uint64_t turns = std::min(kMostTurns, divide_up<uint64_t>(all, 1 << 16));
  for (uint64_t turn = 0; turn < turns; ++turn) {
    for (const auto& [first, lines, writes] : sweeps) {
      for (uint64_t line = lines * turn / turns; line < lines * (turn + 1) / turns; ++line)
        touch(state, machine, first + line, writes);
    }
  }
}

void plant_dirty_lines(WarmState& state, const Machine& machine, double mebibytes) {
  const uint64_t lines = bytes_in(std::min<double>(mebibytes, machine.gpu.l2.size)) / kLineBytes;
  use_lines_at_home(state, machine, kFirstUnbackedLine, lines,
                    [](SectoredCache::Line& line) { line.present = line.dirty = kWholeLine; });
}

}  // namespace warpglass
