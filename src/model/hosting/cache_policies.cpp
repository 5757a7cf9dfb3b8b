#include "model/hosting/cache_policies.h"

namespace warpglass {

SectoredCache::OwnedPolicies::OwnedPolicies() = default;
SectoredCache::OwnedPolicies::OwnedPolicies(const OwnedPolicies& other) { *this = other; }
SectoredCache::OwnedPolicies::OwnedPolicies(OwnedPolicies&&) noexcept = default;
SectoredCache::OwnedPolicies& SectoredCache::OwnedPolicies::operator=(OwnedPolicies&&) noexcept = default;
SectoredCache::OwnedPolicies::~OwnedPolicies() = default;

SectoredCache::OwnedPolicies& SectoredCache::OwnedPolicies::operator=(const OwnedPolicies& other) {
  if (this == &other) return *this;
  if (own && other.own) {
    *own = *other.own;
  } else {
    own = other.own ? std::make_unique<CachePolicies>(*other.own) : nullptr;
  }
  return *this;
}

policy::Site site_of(const SectoredCache& cache, const GpuConfig& gpu, policy::Unit unit, uint32_t number) {
  policy::Site site = site_in(gpu, unit, number);
  site.sets = cache.sets();
  site.ways = cache.ways();
  return site;
}

void CachePolicies::install(SectoredCache& cache, const GpuConfig& gpu, policy::Unit unit, uint32_t number) {
  const bool is_l1 = unit == policy::Unit::sm;
  const Param<std::string>& replacement = is_l1 ? gpu.l1.replacement : gpu.l2.replacement;
  const Param<std::string>& prefetcher = is_l1 ? gpu.l1.prefetcher : gpu.l2.prefetcher;
  if (!names_object(gpu, replacement) && !names_object(gpu, prefetcher)) return;
  cache.policies_.own =
      std::make_unique<CachePolicies>(gpu, replacement, prefetcher, site_of(cache, gpu, unit, number));
}

CachePolicies::CachePolicies(const GpuConfig& gpu, const Param<std::string>& replacement,
                             const Param<std::string>& prefetcher, policy::Site site)
    : unused_prefetches_(size_t{site.sets} * site.ways) {
  if (names_object(gpu, replacement)) replacement_.emplace(gpu, replacement, site);
  if (names_object(gpu, prefetcher)) prefetcher_.emplace(gpu, prefetcher, site);
}

Counters* CachePolicies::count_into(Counters* counters) {
  Counters* before = nullptr;
  if (replacement_) before = replacement_->count_into(counters);
  if (prefetcher_) before = prefetcher_->count_into(counters);
  return before;
}

void CachePolicies::renew() {
  if (replacement_) replacement_->renew();
  if (prefetcher_) prefetcher_->renew();
}

std::span<const Prefetch> CachePolicies::prefetches_after(const policy::Access& access) {
  prefetches_.clear();
  if (prefetcher_) prefetcher_->call(&policy::Prefetcher::accessed, access, static_cast<Requests&>(*this));
  return prefetches_;
}

// A stride can lead out of memory by no fault of the policy.
void CachePolicies::prefetch(policy::Line line, policy::Sectors sectors) {
  if (sectors > kWholeLine) prefetcher_.value().refuse("asked for the sectors {:#x} of a line that has four", sectors);
  if (LineAddress(line.number) < kFirstPrivateLine) prefetches_.push_back({LineAddress(line.number), sectors});
}

SectoredCache::Lookup CachePolicies::replace(SectoredCache& cache, uint32_t set, const policy::Access& access) {
  const Hosted<policy::Replacement>& replacement = replacement_.value();
  const LineAddress line(access.line.number);
  if (access.kind == policy::AccessKind::load && replacement.call(&policy::Replacement::bypasses, access, set))
    return {bypassed_ = {line, kNoMiss}, {}};
  uint32_t way = cache.free_way(set);
  if (way == cache.ways()) way = replacement.call(&policy::Replacement::victim, access, set);
  if (way >= cache.ways()) replacement.refuse("chose way {} of a set that has {}", way, cache.ways());
  replacement.call(&policy::Replacement::inserted, access, set, way);
  return cache.replace(set, way, line);
}

SectoredCache::Lookup look_up(SectoredCache& cache, uint32_t set, policy::Access& access) {
  const LineAddress line(access.line.number);
  const SectoredCache::Line* const found = cache.find(set, line);
  const SectorMask absent = absent_from(found, access.sectors);
  access.hit = absent == 0;
  CachePolicies* const policies = cache.policies();
  if (policies != nullptr && found != nullptr && policies->replacement_)
    policies->replacement_->call(&policy::Replacement::reused, access, set, cache.way_holding(set, *found));
  const bool policy_replaces = found == nullptr && policies != nullptr && policies->replacement_;
  const SectoredCache::Lookup lookup =
      policy_replaces ? policies->replace(cache, set, access) : cache.access(set, line);
  if ((lookup.evicted.present | lookup.evicted.dirty) != 0) access.evicted = {number_of(lookup.evicted.number)};
  if (policies == nullptr || &lookup.line == &policies->bypassed_) return lookup;
  SectorMask& unused = policies->unused_prefetches_[set * cache.ways() + cache.way_holding(set, lookup.line)];
  unused &= lookup.line.present;
  if (access.kind == policy::AccessKind::prefetch) {
    // One that another slice passed on is counted there.
    if (!access.is_remote) unused |= absent;
  } else if ((unused & access.sectors) != 0) {
    access.hits_prefetched = true;
    unused = 0;
  }
  return lookup;
}

}  // namespace warpglass
