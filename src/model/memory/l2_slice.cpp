#include "model/memory/l2_slice.h"

#include "model/hosting/slice_policies.h"

namespace warpglass {
namespace {

bool is_write(MessageKind kind) { return kind == MessageKind::write; }
bool is_atomic(MessageKind kind) { return kind == MessageKind::atomic || kind == MessageKind::reduction; }

SectorMask widen(SectorMask sectors, int group) {
  if (group == 4) return kWholeLine;
  return group == 1 ? sectors : sectors | (sectors & 0x5) << 1 | (sectors & 0xa) >> 1;
}

}  // namespace

L2Slice::L2Slice(const Machine& machine, int index, SectoredCache& cache)
    : Unit(machine.slice_unit(index)),
      machine_(machine),
      partition_(machine.partition_of_slice(index)),
      host_link_(machine.host_link()),
      link_latency_(machine.gpu.crossbar.l2_latency),
      fill_sectors_(machine.gpu.l2.fill_bytes / kSectorBytes),
      most_dirty_(machine.most_dirty_ways()),
      mshr_count_(machine.gpu.l2.fills_in_flight),
      perfect_(machine.gpu.l2.perfect),
      cache_(cache) {
  if (machine.has_policy_objects) host_policies(index);
}

L2Slice::~L2Slice() {
  if (cache_.policies() != nullptr) cache_.policies()->count_into(nullptr);
}

void L2Slice::begin_prefetch(std::span<const Message> arrivals, Cycle /*end*/) {
  prefetch_on_host(&now_, this + 1);
  prefetch_on_host(&counters[Counter::l2_sectors], &counters[Counter::merged_sectors]);
  places_.resize(arrivals.size());
  for (Place* place = places_.data(); const Message& message : arrivals) {
    if (message.kind == MessageKind::data) {
      mshrs_.prefetch(message.tag);
    } else if (message.kind != MessageKind::writes_backed_up) {
      *place = place_of(message.address);
      cache_.prefetch_tags(place->set);
    }
    ++place;
  }
}

void L2Slice::finish_prefetch(std::span<const Message> arrivals, Cycle /*end*/) {
  for (Place* place = places_.data(); const Message& message : arrivals) {
    if (message.kind == MessageKind::data) {
      mshrs_.prefetch_line(message.tag);
    } else if (is_write(message.kind) && place->home == partition_) {
      cache_.prefetch(place->set);
    } else if (message.kind != MessageKind::writes_backed_up) {
      prefetch_on_host<true>(place->line = &cache_.likely_place(place->set, message.address));
    }
    ++place;
  }
}

Cycle L2Slice::run(std::span<const Message> arrivals, Cycle end) {
  if (places_.empty()) {
    begin_prefetch(arrivals, end);
    finish_prefetch(arrivals, end);
  }
  for (const Place& place : places_) {
    if (place.line != nullptr) mshrs_.prefetch(place.line->pending != 0 ? place.line->fill : MessageTag(0));
  }
  for (const Place* next_place = places_.data(); const Message& message : arrivals) {
    place_ = *next_place++;
    now_ = message.time;
    charge(message.node);
    if (message.kind == MessageKind::data) {
      receive_fill(message);
    } else if (message.kind == MessageKind::writes_backed_up) {
      writes_held_until_ = std::max(writes_held_until_, message.carried());
    } else if (message.kind == MessageKind::invalidate) {
      if (SectoredCache::Line* const copy = cache_.find(place_.set, message.address)) copy->present &= copy->pending;
    } else {
      if (message.kind > MessageKind::invalidate) [[unlikely]] {
        receive_for_policies(message);
      } else if (!machine_.is_slice(message.source) && (mshrs_in_use_ >= mshr_count_ || !held_.empty())) {
        if (policies_) [[unlikely]]
          hold_requester();
        held_.push(message);
      } else {
        receive_request(message);
      }
    }
  }
  places_.clear();
  return kNever;
}

void L2Slice::receive_fill(const Message& fill) {
  tags_.take(now_, machine_.costs.slice_access);
  mshrs_.close(fill.tag, [&](const Message& request) {
    charge(request.node);
    serve(request, now_);
  });
  for (--mshrs_in_use_; mshrs_in_use_ < mshr_count_ && !held_.empty();) {
    if (held_.front().kind == MessageKind::requester) [[unlikely]]
      receive_for_policies(held_.pop());
    const Message request = held_.pop();
    charge(request.node);
    place_ = place_of(request.address);
    receive_request(request);
  }
}

void L2Slice::receive_request(const Message& request) {
  count(request);
  Cycle start = look_up(request);
  if (is_write(request.kind))
    start = std::max(start, data_.take(now_, machine_.costs.slice_write_sector * flits_of(request)));
  const int home = machine_.is_slice(request.source) ? partition_ : place_.home;
  if (home != partition_ && (is_write(request.kind) || is_atomic(request.kind))) {
    pass_home(request, start, home);
  } else if (is_write(request.kind)) {
    write(request, start);
  } else {
    read(request, start, home);
  }
  if (policies_) [[unlikely]]
    end_access();
}

// The other partition's requests take their share of the tags, but do not wait behind those of this one's SMs.
Cycle L2Slice::look_up(const Message& request) {
  const Cycle in_turn = tags_.take(now_, machine_.costs.slice_access);
  return machine_.is_slice(request.source) ? far_tags_.take(now_, machine_.costs.slice_access) : in_turn;
}

void L2Slice::count(const Message& request) {
  const uint32_t sectors = sector_count(request.sectors);
  counters[Counter::l2_sectors] += sectors;
  if (machine_.is_slice(request.source)) {
    counters[Counter::l2_far_sectors] += sectors;
  } else if (request.kind != MessageKind::fetch_code) {
    counters[is_write(request.kind)    ? Counter::l2_write_sectors
             : is_atomic(request.kind) ? Counter::l2_atomic_sectors
                                       : Counter::l2_read_sectors] += sectors;
  }
}

SectoredCache::Line& L2Slice::use_line(const Message& request, Cycle now) {
  const SectoredCache::Lookup lookup =
      policies_ ? use_line_by_policies(request) : cache_.access(place_.set, request.address);
  // What a copy engine brings in leaves first, so a large copy does not empty L2.
  if (request.origin == host_link_ && lookup.line.present == 0) cache_.demote(place_.set, lookup.line);
  if (lookup.evicted.dirty != 0) write_back(lookup.evicted, MessageKind::write_back, now);
  if (perfect_) lookup.line.present = kWholeLine;
  if (machine_.is_slice(request.source)) lookup.line.copies |= 1 << partition_of(request.source);
  return lookup.line;
}

// The writer's own partition has updated its copy on the way.
void L2Slice::invalidate_copies(SectoredCache::Line& line, const Message& request, Cycle now) {
  const unsigned kept = machine_.is_slice(request.source) ? 1 << partition_of(request.source) : 0;
  for_each_bit(line.copies & ~kept, [&](int partition) {
    send(twin_in(partition), now + machine_.costs.far_latency,
         {.address = line.number, .kind = MessageKind::invalidate});
  });
  line.copies &= kept;
}

void L2Slice::make_dirty(SectoredCache::Line& line, SectorMask sectors, Cycle now) {
  const bool was_clean = line.dirty == 0;
  line.dirty |= sectors;
  if (!was_clean) return;
  if (SectoredCache::Line* const oldest = cache_.excess_dirty(place_.set, most_dirty_)) {
    write_back(*oldest, MessageKind::urgent_write_back, now);
    oldest->dirty = 0;
  }
}

void L2Slice::write_back(const SectoredCache::Line& line, MessageKind kind, Cycle now) {
  if (perfect_) return;
  if (line.number >= kFirstUnbackedLine) {
    counters[Counter::profiler_write_sectors] += sector_count(line.dirty);
    return;
  }
  // DRAM's error correction covers whole sectors, so a partly written one is read first.
  if (const SectorMask partial = line.dirty & ~line.present; partial != 0) {
    request_fill(mshrs_.open(nullptr, line.number, partial), line.number, partial, now, partition_);
  }
  send(machine_.channel_unit(machine_.channel_for(line.number)), now + machine_.costs.dram_latency,
       {.address = line.number, .kind = kind, .sectors = line.dirty});
}

[[gnu::always_inline]] inline void L2Slice::fill(SectoredCache::Line& line, SectorMask absent, Cycle start, int home) {
  const SectorMask wanted = widen(absent, fill_sectors_) & ~line.present;
  request_fill(mshrs_.open(&line, line.number, wanted), line.number, wanted, start, home);
}

void L2Slice::read(const Message& request, Cycle start, int home) {
  SectoredCache::Line& line = use_line(request, start);
  if (is_atomic(request.kind)) make_dirty(line, request.sectors, start);
  if (request.kind == MessageKind::read && !machine_.is_slice(request.source)) {
    counters[Counter::l2_read_hits] += sector_count(request.sectors & line.present);
  }
  if (const SectorMask absent = request.sectors & ~line.present; absent != 0)
    fill(line, request.amount == kFillsWholeLine && !is_atomic(request.kind) ? kWholeLine : absent, start, home);
  if ((request.sectors & line.pending) != 0) {
    mshrs_.wait(line.fill, request);
  } else {
    serve(request, start);
  }
}

void L2Slice::prefetch(const Message& request) {
  const Cycle start = tags_.take(now_, machine_.costs.slice_access);
  const SectorMask absent = absent_from(cache_.find(place_.set, request.address), request.sectors);
  if (absent == 0 || perfect_ || mshrs_in_use_ >= mshr_count_) return;
  const SectoredCache::Lookup lookup = use_line_by_policies(request);
  if (lookup.evicted.dirty != 0) write_back(lookup.evicted, MessageKind::write_back, start);
  fill(lookup.line, absent, start, place_.home);
  ++counters[Counter::l2_prefetches];
}

void L2Slice::request_fill(MessageTag tag, LineAddress number, SectorMask sectors, Cycle start, int home) {
  ++mshrs_in_use_;
  const bool is_home = home == partition_;
  const UnitId to = is_home ? machine_.channel_unit(machine_.channel_for(number)) : twin_in(home);
  const Cycle arrival =
      is_home ? start + machine_.costs.dram_latency
              : std::max(start, far_link_.take(now_, machine_.costs.far_request)) + machine_.costs.far_latency;
  if (policies_) [[unlikely]]
    name_requester(to, arrival);
  send(to, arrival, {.address = number, .tag = tag, .kind = MessageKind::read, .sectors = sectors});
}

void L2Slice::write(const Message& request, Cycle start) {
  SectoredCache::Line& line = use_line(request, start);
  if (!machine_.is_slice(request.source))
    counters[Counter::l2_write_hits] += sector_count(request.sectors & line.present);
  // No byte masks are kept: a second partial write is taken to finish its sector.
  line.present |= request.sectors & (~request.amount | line.dirty);
  make_dirty(line, request.sectors, start);
  if (line.copies != 0) invalidate_copies(line, request, start);
  acknowledge(request, std::max(start, writes_held_until_) + machine_.costs.l2_latency);
}

void L2Slice::pass_home(const Message& request, Cycle start, int home) {
  Message onward = request;
  if (request.kind == MessageKind::write) {
    SectorMask& present = use_line(request, start).present;
    counters[Counter::l2_write_hits] += sector_count(request.sectors & present);
    present |= request.sectors & ~request.amount;
  }
  if (request.kind == MessageKind::atomic) {
    // Its answer comes back through here like a fill that is not kept.
    onward.tag = mshrs_.open(nullptr, request.address, request.sectors);
    ++mshrs_in_use_;
    Message waiter = request;
    waiter.kind = MessageKind::read;
    mshrs_.wait(onward.tag, waiter);
  }
  const Ticks on_link = std::max(machine_.costs.far_sector * flits_of(request), machine_.costs.far_least_write);
  const Cycle sent = std::max(start, far_link_.take(now_, on_link));
  if (policies_) [[unlikely]]
    name_requester(twin_in(home), sent + machine_.costs.far_latency);
  send(twin_in(home), sent + machine_.costs.far_latency, onward);
}

void L2Slice::serve(const Message& request, Cycle start) {
  const UncoreCosts& costs = machine_.costs;
  if (is_atomic(request.kind)) {
    atomics_.take(start, costs.atomic_pass * request.amount);
    start = atomics_.free_at();
    if (request.kind == MessageKind::reduction) return acknowledge(request, start + costs.l2_latency);
  }
  start = std::max(start, data_.take(now_, costs.slice_sector * sector_count(request.sectors)));
  Message reply = request;
  reply.amount = std::min<Cycle>(std::max({tags_.free_at(), data_.free_at(), now_}) - now_, UINT16_MAX);
  reply.kind = request.kind == MessageKind::fetch_code ? MessageKind::fetched : MessageKind::data;
  if (machine_.is_slice(request.source)) {
    const Cycle sent = std::max(start, far_link_.take(now_, costs.far_sector * sector_count(request.sectors)));
    send(request.source, sent + costs.far_latency, reply);
  } else {
    send(request.source, start + costs.l2_latency + link_latency_, reply);
  }
}

// An acknowledgement carries no data and waits in no queue, so it goes to the SM in one step.
void L2Slice::acknowledge(const Message& request, Cycle done) {
  const Cycle far = machine_.is_slice(request.source) ? machine_.costs.far_latency : 0;
  const Cycle arrival = done + far + link_latency_ + machine_.gpu.crossbar.sm_latency;
  last_write_done_ = std::max(last_write_done_, arrival);
  send(request.origin, arrival, {.tag = request.tag, .kind = MessageKind::write_done});
}

// A slice is as busy as the busier of its two ports, which may be another for each launch.
Ticks L2Slice::busy() const {
  return busy_before_ + std::max(tags_.busy() - tags_before_, data_.busy() - data_before_);
}

void L2Slice::account_changed() {
  busy_before_ = busy();
  tags_before_ = tags_.busy();
  data_before_ = data_.busy();
}

void L2Slice::add_counters(Cycle now, Counters& total) const {
  Unit::add_counters(now, total);
  total[Counter::busy_l2] += whole_cycles_in(busy());
  total[Counter::busy_l2_atomic] += atomics_.busy_cycles();
  total[Counter::busy_far_link] += far_link_.busy_cycles();
}

}  // namespace warpglass
