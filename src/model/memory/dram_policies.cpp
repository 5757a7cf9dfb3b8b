// What a DRAM channel does only for policy objects.
#include <utility>

#include "model/hosting/channel_policies.h"
#include "model/hosting/requester.h"
#include "model/memory/dram_channel.h"

namespace warpglass {

void DramChannel::show_to_policies(const Message& message, const Request& request) {
  const bool is_write = message.kind != MessageKind::read;
  policies_->queue(is_write).push_back({.line = {number_of(message.address)},
                                        .sectors = request.sectors,
                                        .is_write = is_write,
                                        .bank = request.bank,
                                        .row = request.row,
                                        .arrival = request.arrival,
                                        .warp = warp_named_by(std::exchange(policies_->requester, {}))});
}

void DramChannel::refuse_pick(size_t position) const {
  refuse_policy(machine_.gpu, machine_.gpu.dram.scheduler,
                fmt::format("picked position {} among {} requests", position, size()));
}

void DramChannel::update_for_policies() {
  std::vector<policy::DramRequest>& shown = policies_->queue(writing_);
  for (uint32_t position = 0; position < size(); ++position) {
    shown[position].is_row_hit = is_row_hit(current()[position]);
    shown[position].delay = cycles_of(data_time(current()[position]) - bus_free_);
  }
}

uint32_t DramChannel::pick_with_policies() {
  update_for_policies();
  const std::unique_ptr<Hosted<policy::DramScheduler>>& scheduler = policies_->scheduler;
  if (!scheduler) return pick();
  charge(current()[0].node);
  const size_t position =
      scheduler->call(&policy::DramScheduler::pick, std::span(policies_->queue(writing_)).first(size()),
                      std::max(whole_cycles_in(bus_free_), last_arrival_));
  if (position >= size()) refuse_pick(position);
  return position;
}

void DramChannel::served_with_policies(uint32_t position, Bank& bank) {
  std::vector<policy::DramRequest>& shown = policies_->queue(writing_);
  const policy::DramRequest served = shown[position];
  shown.erase(shown.begin() + position);
  const Cycle now = to_cycle(bus_free_);
  if (policies_->observer) policies_->observer->call(&policy::Observer::served, served, now);
  if (!policies_->page_policy) return;
  update_for_policies();
  if (policies_->page_policy->call(&policy::PagePolicy::closes_row, served, std::span(shown).first(size()), now))
    bank.open_row = UINT64_MAX;
}

}  // namespace warpglass
