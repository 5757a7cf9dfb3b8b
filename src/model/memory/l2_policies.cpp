// What a slice of L2 does only for policy objects.
#include <utility>

#include "model/hosting/requester.h"
#include "model/hosting/slice_policies.h"
#include "model/memory/l2_slice.h"

namespace warpglass {
namespace {

policy::AccessKind access_kind_of(MessageKind kind) {
  switch (kind) {
    case MessageKind::write:
      return policy::AccessKind::store;
    case MessageKind::atomic:
    case MessageKind::reduction:
      return policy::AccessKind::atomic;
    case MessageKind::fetch_code:
      return policy::AccessKind::code;
    default:
      return policy::AccessKind::load;
  }
}

}  // namespace

void L2Slice::host_policies(int index) {
  const GpuConfig& gpu = machine_.gpu;
  if (!wants_requesters(gpu)) return;
  const policy::Site site = site_of(cache_, gpu, policy::Unit::l2_slice, index);
  policies_ = std::make_unique<SlicePolicies>(
      SlicePolicies{host_policy<policy::Observer>(gpu, gpu.chip.observer, site, &counters)});
  if (cache_.policies() != nullptr) cache_.policies()->count_into(&counters);
}

void L2Slice::receive_for_policies(const Message& message) {
  if (message.kind == MessageKind::requester) return void(policies_->requester = message);
  policies_->requester = kPrefetcherAsRequester;
  prefetch(message);
  end_access();
}

void L2Slice::hold_requester() {
  if (const std::optional<Message> requester = std::exchange(policies_->requester, {})) held_.push(*requester);
}

SectoredCache::Lookup L2Slice::use_line_by_policies(const Message& request) {
  const bool is_copy = request.origin == host_link_;
  policy::Access& access = policies_->access.emplace(
      policy::Access{.line = {number_of(request.address)},
                     .sectors = request.sectors,
                     .kind = names_prefetcher(policies_->requester) ? policy::AccessKind::prefetch
                             : is_copy                              ? policy::AccessKind::copy
                                                                    : access_kind_of(request.kind),
                     .cycle = now_,
                     .warp = warp_named_by(policies_->requester),
                     .is_remote = machine_.is_slice(request.source) && request.kind != MessageKind::prefetch});
  return warpglass::look_up(cache_, place_.set, access);
}

void L2Slice::name_requester(UnitId to, Cycle arrival) {
  if (const std::optional<Message>& requester = policies_->requester) send(to, arrival, *requester);
}

void L2Slice::end_access() {
  policies_->requester.reset();
  const std::optional<policy::Access> access = std::exchange(policies_->access, {});
  if (!access) return;
  counters[Counter::l2_useful_prefetches] += access->hits_prefetched ? 1 : 0;
  if (policies_->observer) policies_->observer->call(&policy::Observer::accessed, *access);
  if (!access->warp || cache_.policies() == nullptr) return;
  for (const auto [line, sectors] : cache_.policies()->prefetches_after(*access)) {
    send(machine_.slice_unit(machine_.slice_for(line, partition_)), now_ + link_latency_,
         {.address = line, .kind = MessageKind::prefetch, .sectors = sectors});
  }
}

}  // namespace warpglass
