#include "model/sm/fetch/fetch_cache.h"

namespace warpglass {

FetchCache::FetchCache(SmContext& context, FetchCacheId id, std::span<const FetchLine> lines, uint32_t capacity,
                       uint32_t prefetch_lines)
    : context_(context), id_(id), capacity_(capacity), prefetch_lines_(prefetch_lines) {
  renumber(lines);
}

void FetchCache::renumber(std::span<const FetchLine> lines) {
  lines_ = lines;
  states_.resize(lines.size(), context_.gpu.fetch.perfect ? State::used : State::absent);
}

void FetchCache::invalidate() {
  while (!by_age_.empty()) states_[by_age_.pop()] = State::absent;
}

bool FetchCache::use(uint32_t line) {
  const uint32_t end = std::min<size_t>(line + 1 + prefetch_lines_, states_.size());
  for (uint32_t wanted = line; wanted < end; ++wanted) {
    if (states_[wanted] == State::absent) request(wanted);
    if (lines_[wanted].is_last) break;
  }
  if (states_[line] == State::requested) return false;
  states_[line] = State::used;
  return true;
}

void FetchCache::request(uint32_t line) {
  states_[line] = State::requested;
  // What the launch preloads is sure to be in the GPC's cache, so there is nothing to ask.
  if (const Cycle preloaded_at = lines_[line].preloaded_at; preloaded_at != kNever) {
    Tenant& tenant = *context_.tenant;
    Cycle asked = std::max(context_.now, tenant.preload_start + preloaded_at);
    if (id_ != FetchCacheId::code && tenant.refetched_parameters) {
      // The GPC's lines are twice as long as ours.
      const Cycle back = std::max(asked, tenant.parameters_in_l2) + context_.gpu.fetch.parameter_refetch;
      asked = std::max(
          asked, tenant.refetched_parameters->try_emplace(number_of(lines_[line].memory_line) / 2, back).first->second);
    }
    if (asked < tenant.contended_until) asked += tenant.preload_contention;
    return context_.set_timer(asked + context_.gpu.fetch.gpc_latency, TimerKind::fetched, static_cast<uint8_t>(id_),
                              line);
  }
  const MessageKind kind = id_ == FetchCacheId::code ? MessageKind::fetch_code : MessageKind::fetch_constant;
  context_.unit.send(context_.gpc, context_.now + context_.link_latency,
                     {.address = lines_[line].memory_line,
                      .tag = MessageTag(line),
                      .amount = static_cast<uint16_t>(id_),
                      .kind = kind});
}

void FetchCache::fill(uint32_t line) {
  if (by_age_.size() == capacity_) states_[by_age_.pop()] = State::absent;
  states_[line] = State::present;
  by_age_.push(line);
}

}  // namespace warpglass
