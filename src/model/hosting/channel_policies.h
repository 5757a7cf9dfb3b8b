// The scheduler, the page policy and the observer of one DRAM channel.
#pragma once

#include "model/hosting/hosted_policy.h"

namespace warpglass {

struct ChannelPolicies {
  // Null if the channel has none of the three.
  static std::unique_ptr<ChannelPolicies> make(const GpuConfig& gpu, uint32_t channel, Counters& counters) {
    const policy::Site site = site_in(gpu, policy::Unit::dram_channel, channel);
    auto made = std::make_unique<ChannelPolicies>();
    made->scheduler = host_policy<policy::DramScheduler>(gpu, gpu.dram.scheduler, site, &counters);
    made->page_policy = host_policy<policy::PagePolicy>(gpu, gpu.dram.page_policy, site, &counters);
    made->observer = host_policy<policy::Observer>(gpu, gpu.chip.observer, site, &counters);
    return made->scheduler || made->page_policy || made->observer ? std::move(made) : nullptr;
  }

  std::vector<policy::DramRequest>& queue(bool of_writes) { return of_writes ? writes : reads; }

  std::unique_ptr<Hosted<policy::DramScheduler>> scheduler;
  std::unique_ptr<Hosted<policy::PagePolicy>> page_policy;
  std::unique_ptr<Hosted<policy::Observer>> observer;
  std::optional<Message> requester;  // of the request that comes next
  // The channel's two queues, as policies see them.
  std::vector<policy::DramRequest> reads, writes;
};

}  // namespace warpglass
