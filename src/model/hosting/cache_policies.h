// The replacement policy and the prefetcher of one cache. They stay with its tags, also in a copy.
#pragma once

#include "model/hosting/hosted_policy.h"
#include "model/memory/sectored_cache.h"

namespace warpglass {

struct Prefetch {
  LineAddress line;
  SectorMask sectors;
};

policy::Site site_of(const SectoredCache& cache, const GpuConfig& gpu, policy::Unit unit, uint32_t number);

class CachePolicies : private policy::Prefetcher::Requests {
 public:
  // Gives them to an SM's L1 or to a slice of L2, if the GPU has either policy there.
  static void install(SectoredCache& cache, const GpuConfig& gpu, policy::Unit unit, uint32_t number);

  CachePolicies(const GpuConfig& gpu, const Param<std::string>& replacement, const Param<std::string>& prefetcher,
                policy::Site site);
  CachePolicies(const CachePolicies&) = default;
  CachePolicies& operator=(const CachePolicies&) = default;
  virtual ~CachePolicies() = default;

  // As those of PolicyHost.
  Counters* count_into(Counters* counters);
  void renew();

  // The lines of global memory that the prefetcher asks for. They last until the next call.
  std::span<const Prefetch> prefetches_after(const policy::Access& access);

 private:
  friend SectoredCache::Lookup look_up(SectoredCache& cache, uint32_t set, policy::Access& access);

  SectoredCache::Lookup replace(SectoredCache& cache, uint32_t set, const policy::Access& access);
  void prefetch(policy::Line line, policy::Sectors sectors) override;

  std::optional<Hosted<policy::Replacement>> replacement_;
  std::optional<Hosted<policy::Prefetcher>> prefetcher_;
  std::vector<SectorMask> unused_prefetches_;  // by set and way
  std::vector<Prefetch> prefetches_;
  SectoredCache::Line bypassed_ = {};
};

// Those of `sectors` that are neither in the line nor on their way. `found` may be null.
inline SectorMask absent_from(const SectoredCache::Line* found, SectorMask sectors) {
  return sectors & ~(found != nullptr ? found->present : 0);
}

// SectoredCache::access under the cache's policies, if it has any. It completes `access` with what happened. A load
// that bypasses the cache gets a line that belongs to no set.
SectoredCache::Lookup look_up(SectoredCache& cache, uint32_t set, policy::Access& access);

}  // namespace warpglass
