#include "lean/launch_groups.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace warpglass {
namespace {

constexpr size_t kMostGroupsOfKernel = 256;
constexpr size_t kTileBytes = 16 << 10;
constexpr uint64_t kMostWorkRatio = 8;  // with the turns of wait loops
constexpr double kWorkTolerance = 0.005;

uint64_t kernel_key(const Snapshot& launch) {
  std::string text = fmt::format("{} {} {}", std::hash<std::string>()(launch.listing), launch.header.sms,
                                 dump_json(to_json(launch.header.shape), -1));
  for (const auto& [bank, bytes] : launch.constant_banks) text += bytes;
  return std::hash<std::string>()(text);
}

// The range may span neighbouring allocations.
std::optional<Buffer> read_range(const emu::LazyMemory& memory, AddressRange range) {
  Buffer content(range.bytes);
  for (Address at = range.address; at < range.end();) {
    const std::optional<AddressRange> allocation = memory.allocation_at(at);
    if (!allocation) return std::nullopt;
    const Address end = std::min(allocation->end(), range.end());
    memory.read(at, content.span().subspan(at - range.address, end - at));
    at = end;
  }
  return content;
}

bool is_close(uint64_t a, uint64_t b) {
  return std::fabs(static_cast<double>(a) - static_cast<double>(b)) <= kWorkTolerance * static_cast<double>(a);
}

bool agree(const LaunchWork& a, const LaunchWork& b) {
  return is_close(a.instructions, b.instructions) && is_close(a.requests, b.requests) && is_close(a.bytes, b.bytes);
}

bool cover_the_same(const std::vector<SteeringMemory>& memory, const std::vector<AddressRange>& ranges) {
  std::vector<AddressRange> own(memory.size());
  std::ranges::transform(memory, own.begin(), &SteeringMemory::range);
  return std::ranges::equal(joined(own), joined(ranges), [](const AddressRange& a, const AddressRange& b) {
    return a.address == b.address && a.bytes == b.bytes;
  });
}

// Its regions are the linker's variables, which always steer as they are.
LeanLaunch completed(LeanLaunch lean, const Snapshot& launch) {
  lean.launch = launch;
  for (Region& region : std::exchange(lean.launch.regions, {}))
    lean.memory.push_back({region.address, std::make_shared<Buffer>(std::move(region.content))});
  std::ranges::sort(lean.memory, {}, &SteeringMemory::address);
  return lean;
}

uint64_t bytes_of(const std::vector<SteeringMemory>& memory) {
  uint64_t bytes = 0;
  for (const SteeringMemory& piece : memory) bytes += piece.content->size();
  return bytes;
}

uint64_t large_bytes_of(std::vector<SteeringMemory> memory) {
  std::erase_if(memory, [](const SteeringMemory& piece) { return !piece.is_of_large_array; });
  return bytes_of(memory);
}

// Each large array becomes its own beginning, over and over, which costs nothing to store.
std::vector<SteeringMemory> with_stand_ins(const std::vector<SteeringMemory>& own, const SteeringArguments& arguments) {
  std::vector<SteeringMemory> memory = own;
  std::map<Address, std::string_view> tiles;
  for (SteeringMemory& piece : memory) {
    if (!piece.is_of_large_array) continue;
    const Address array = arguments.array_of(piece.address).value_or(piece.address);
    const std::string_view tile = tiles.try_emplace(array, piece.content->view().substr(0, kTileBytes)).first->second;
    auto tiled = std::make_shared<Buffer>(piece.content->size());
    for (size_t at = 0; at < tiled->size();) at += tile.copy(tiled->data() + at, tiled->size() - at);
    piece.content = std::move(tiled);
  }
  return memory;
}

// Whether the launch, with the memory that it has, comes to the work that it names.
bool does_the_work(const LeanLaunch& lean, const GpuConfig& gpu, EmulationOptions options) {
  Snapshot launch = lean.launch;
  for (const SteeringMemory& piece : lean.memory) launch.regions.push_back({piece.range(), false, *piece.content});
  const TemporaryFolder scratch;
  options.trace_path = scratch.path() / "trace";
  options.instruction_budget = std::min(options.instruction_budget, kMostWorkRatio * lean.work.instructions);
  try {
    trace_lean_launch(std::move(launch), gpu, options);
  } catch (const KernelError&) {
    return false;
  }
  return agree(lean.work, survey_trace(TraceFile(*options.trace_path), options.threads).work);
}

}  // namespace

// The launch as the group's sample would be at its addresses; nothing if the memory that is compared differs.
std::optional<LeanLaunch> LaunchGroups::imitate(const Group& group, const Snapshot& launch,
                                                const emu::LazyMemory& memory) const {
  const auto relocate = [&](AddressRange range) { return group.sample->arguments.relocate(range, launch.parameters); };
  LeanLaunch lean = {.work = group.sample->work, .origin = LeanOrigin::repeated};
  for (std::vector<AddressRange>* const runs : {&lean.work.read, &lean.work.written})
    std::ranges::transform(*runs, runs->begin(), relocate);
  for (const SteeringMemory& piece : group.memory) {
    SteeringMemory& moved = lean.memory.emplace_back(piece);
    moved.address = relocate(piece.range()).address;
    if (piece.is_of_large_array) {
      lean.origin = LeanOrigin::approximated;
    } else if (const auto own = read_range(memory, moved.range()); !own || own->view() != piece.content->view()) {
      return std::nullopt;
    }
  }
  std::ranges::sort(lean.memory, {}, &SteeringMemory::address);
  const auto overlap = [](const SteeringMemory& a, const SteeringMemory& b) { return a.range().end() > b.address; };
  if (std::ranges::adjacent_find(lean.memory, overlap) != lean.memory.end()) return std::nullopt;
  return lean;
}

bool LaunchGroups::needs_no_emulation(const Group& group, const LeanLaunch& imitation) const {
  if (group.memory.empty()) return true;
  if (!group.relocates || group.varies) return false;
  if (imitation.origin == LeanOrigin::repeated) return true;
  const bool is_checked_again = std::has_single_bit(group.launches) && std::countr_zero(group.launches) % 3 == 1;
  return group.sample->lean_cost > limits_.lean_cost && is_beyond_budget(imitation.memory) && !is_checked_again;
}

bool LaunchGroups::is_beyond_budget(const std::vector<SteeringMemory>& memory) const {
  return large_bytes_of(memory) != 0 && large_bytes_ + large_bytes_of(memory) > limits_.large_bytes;
}

// An array may be read in many pieces, as the heads of a cache are.
std::vector<SteeringMemory> LaunchGroups::own_memory(const LeanEmulation& emulation,
                                                     const emu::LazyMemory& memory) const {
  const auto array_of = [&](const AddressRange& range) {
    return emulation.arguments.array_of(range.address).value_or(range.address);
  };
  std::map<Address, uint64_t> array_bytes;
  for (const AddressRange& range : emulation.steering_memory) array_bytes[array_of(range)] += range.bytes;
  std::vector<SteeringMemory> pieces;
  for (const AddressRange& range : emulation.steering_memory) {
    pieces.push_back({range.address, std::make_shared<Buffer>(read_range(memory, range).value()),
                      array_bytes[array_of(range)] > limits_.small_bytes});
  }
  return pieces;
}

// The next launch of a group that is forgotten is emulated again.
void LaunchGroups::forget_beyond_limit() {
  std::map<uint64_t, uint64_t, std::greater<>> held_by_turn;
  for (const auto& [key, groups] : by_kernel_) {
    for (const Group& group : groups) held_by_turn[group.last_turn] = bytes_of(group.memory);
  }
  held_bytes_ = 0;
  auto first_forgotten = held_by_turn.begin();
  while (first_forgotten != held_by_turn.end() && held_bytes_ < limits_.held_bytes / 2)
    held_bytes_ += (first_forgotten++)->second;
  if (first_forgotten == held_by_turn.end()) return;
  for (auto& [key, groups] : by_kernel_)
    groups.remove_if(
        [&](const Group& group) { return group.last_turn <= first_forgotten->first && !group.memory.empty(); });
}

LeanOrigin LaunchGroups::save_memory(Group& group, const Snapshot& launch, const emu::LazyMemory& memory,
                                     const GpuConfig& gpu, const EmulationOptions& options) {
  std::vector<SteeringMemory> own = own_memory(*group.sample, memory);
  held_bytes_ += bytes_of(own);
  if (is_beyond_budget(own)) {
    group.memory = with_stand_ins(own, group.sample->arguments);
    if (does_the_work(completed({.memory = group.memory, .work = group.sample->work}, launch), gpu, options))
      return LeanOrigin::approximated;
  }
  large_bytes_ += large_bytes_of(own);
  group.memory = std::move(own);
  return LeanOrigin::emulated;
}

LaunchGroups::Taken LaunchGroups::take(const Snapshot& launch, const emu::LazyMemory& memory,
                                       const std::function<void()>& catch_up, const GpuConfig& gpu,
                                       const EmulationOptions& options) {
  if (held_bytes_ > limits_.held_bytes) forget_beyond_limit();
  ++turns_;
  std::list<Group>& groups = by_kernel_[kernel_key(launch)];
  const auto group =
      std::ranges::find_if(groups, [&](const Group& each) { return each.sample->arguments.match(launch.parameters); });
  const bool is_new = group == groups.end();
  if (is_new || !group->memory.empty()) catch_up();
  std::optional<LeanLaunch> imitation;
  if (!is_new) {
    groups.splice(groups.begin(), groups, group);
    ++group->launches;
    group->last_turn = turns_;
    imitation = imitate(*group, launch, memory);
    if (imitation && needs_no_emulation(*group, *imitation))
      return {completed(std::move(*imitation), launch), group->sample};
  }

  const auto emulation = std::make_shared<const LeanEmulation>(emulate_lean(launch, memory, gpu, options));
  if (imitation) {
    group->relocates = cover_the_same(imitation->memory, emulation->steering_memory);
    group->varies |= !group->relocates || !agree(imitation->work, emulation->work);
    if (!group->varies && is_beyond_budget(imitation->memory))
      return {completed(std::move(*imitation), launch), emulation, true};
  }
  Group updated = is_new ? Group() : *group;
  updated.sample = emulation;
  updated.last_turn = turns_;
  const LeanOrigin origin = save_memory(updated, launch, memory, gpu, options);
  if (is_new) groups.emplace_front();
  if (groups.size() > kMostGroupsOfKernel) groups.pop_back();
  const Group& own = groups.front() = std::move(updated);
  return {completed({.memory = own.memory, .work = emulation->work, .origin = origin}, launch), emulation, true};
}

}  // namespace warpglass
