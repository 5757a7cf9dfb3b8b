#include "model/chip.h"

#include "model/frontend/host_link.h"
#include "model/sm/sm.h"

namespace warpglass {
namespace {

constexpr size_t kMostWaitsListed = 32;

// Spreads each kind of unit evenly along the list, so that equal shares of it are equal work.
template <class Kind>
void spread(const std::vector<std::unique_ptr<Kind>>& units, std::vector<std::pair<double, Unit*>>& placed) {
  for (size_t i = 0; i < units.size(); ++i) placed.emplace_back(1.0 * i / units.size(), units[i].get());
}

}  // namespace

Chip::Chip(const Machine& machine, std::span<const LaunchPlan> launches, const FetchLines& lines, WarmState& warm)
    : scheduler_(machine, launches), spin_wait_monitor_(machine), host_link_(std::make_unique<HostLink>(machine)) {
  for (int sm = 0; sm < machine.sms; ++sm)
    sms_.push_back(std::make_unique<Sm>(machine, sm, launches, lines, scheduler_.assignments_of(sm)));
  for (int gpc = 0; gpc < machine.gpcs; ++gpc)
    gpcs_.push_back(std::make_unique<Gpc>(machine, gpc, warm.translations[gpc]));
  for (int slice = 0; slice < machine.slices; ++slice)
    slices_.push_back(std::make_unique<L2Slice>(machine, slice, warm.l2[slice]));
  for (int channel = 0; channel < machine.channels; ++channel)
    channels_.push_back(std::make_unique<DramChannel>(machine, channel));

  std::vector<std::pair<double, Unit*>> placed = {{0, &scheduler_}, {1, &spin_wait_monitor_}, {1, host_link_.get()}};
  spread(gpcs_, placed);
  spread(sms_, placed);
  spread(slices_, placed);
  spread(channels_, placed);
  std::stable_sort(placed.begin(), placed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& [place, unit] : placed) units_.push_back(unit);
}

Chip::~Chip() = default;

void Chip::set_observer(int sm, Observer& observer) const { sms_[sm]->set_observer(observer); }

void Chip::renumber(const FetchLines& lines) const {
  for (const std::unique_ptr<Sm>& sm : sms_) sm->renumber(lines);
}

Counters Chip::counters(Cycle now) const {
  Counters total;
  for (const Unit* unit : units_) unit->add_counters(now, total);
  return total;
}

ChipCounters Chip::counters_by_unit(Cycle now) const {
  const auto of_each = [&](const auto& units) {
    std::vector<Counters> each(units.size());
    for (size_t i = 0; i < units.size(); ++i) units[i]->add_counters(now, each[i]);
    return each;
  };
  return {counters(now), of_each(sms_), of_each(gpcs_), of_each(slices_), of_each(channels_)};
}

uint64_t Chip::busiest_sm_cycles(Cycle now) const {
  uint64_t most = 0;
  for (const std::unique_ptr<Sm>& sm : sms_) {
    Counters own;
    sm->add_counters(now, own);
    most = std::max(most, own[Counter::sm_active]);
  }
  return most;
}

std::pair<uint64_t, uint64_t> Chip::warp_and_thread_instructions(size_t launch) const {
  std::pair<uint64_t, uint64_t> total;
  for (const std::unique_ptr<Sm>& sm : sms_) {
    total.first += sm->instructions_of(launch).warp;
    total.second += sm->instructions_of(launch).thread;
  }
  return total;
}

uint64_t Chip::tensor_cycles() const {
  uint64_t total = 0;
  for (const std::unique_ptr<Sm>& sm : sms_) total += sm->counters[Counter::tensor_active];
  return total;
}

Cycle Chip::first_gpc_at_full_clock(NodeId node, const Machine& machine) const {
  std::vector<Cycle> last_uses(machine.gpcs);
  for (const std::unique_ptr<Sm>& sm : sms_) {
    Cycle& last_use = last_uses[machine.sm_places[sm->id()].gpc];
    last_use = std::max(last_use, sm->last_tensor_use_of(node));
  }
  const Cycle first_to_end = std::ranges::min(last_uses);
  return first_to_end == 0 ? 0 : first_to_end + machine.gpu.chip.tensor_clock_recovery;
}

Cycle Chip::last_write_done() const {
  Cycle last = 0;
  for (const std::unique_ptr<L2Slice>& slice : slices_) last = std::max(last, slice->last_write_done());
  return last;
}

Counters Chip::counters_of(NodeId node, Cycle now) const {
  Counters total;
  for (const Unit* unit : units_) unit->add_counters_of(node, now, total);
  return total;
}

uint64_t Chip::busiest_sm_cycles_of(NodeId node, Cycle now) const {
  uint64_t most = 0;
  for (const std::unique_ptr<Sm>& sm : sms_) {
    Counters own;
    sm->add_counters_of(node, now, own);
    most = std::max(most, own[Counter::sm_active]);
  }
  return most;
}

uint64_t Chip::queued_write_sectors_of(NodeId node) const {
  uint64_t total = 0;
  for (const std::unique_ptr<DramChannel>& channel : channels_) total += channel->queued_write_sectors(node);
  return total;
}

void Chip::close_account(NodeId node, NodeId oldest_open) const {
  for (Unit* unit : units_) unit->close_account(node, oldest_open);
}

NodeId Chip::failed_node() const {
  NodeId failed = kNoNode;
  for (const std::unique_ptr<Sm>& sm : sms_) failed = std::min(failed, sm->failed_node());
  return failed;
}

std::string Chip::describe_deadlock() const {
  std::vector<std::string> waits;
  for (const std::unique_ptr<Sm>& sm : sms_) sm->describe_waits(waits);
  // The warps that wait for something named are the likelier cause.
  std::stable_partition(waits.begin(), waits.end(),
                        [](const std::string& wait) { return wait.find("; the mbarrier") != std::string::npos; });
  std::string text = fmt::format("deadlock in the model: {} warps wait, and nothing can move", waits.size());
  for (size_t i = 0; i < std::min(waits.size(), kMostWaitsListed); ++i) text += "\n  " + waits[i];
  if (waits.size() > kMostWaitsListed) text += fmt::format("\n  and {} more", waits.size() - kMostWaitsListed);
  const std::string polls = spin_wait_monitor_.describe_waits();
  if (polls.empty()) return text;
  return text + polls +
         "\n  The block that would store may have no room on this GPU; emulate the snapshot again for it.";
}

}  // namespace warpglass
