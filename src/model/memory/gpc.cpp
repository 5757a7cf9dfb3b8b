#include "model/memory/gpc.h"

#include <utility>

namespace warpglass {
namespace {

constexpr size_t kPrefetchDistance = 8;  // for the host's cache

}  // namespace

uint64_t lines_of_a_tlb_entry(const GpuConfig& gpu) {
  return static_cast<uint64_t>(std::max(1.0, gpu.crossbar.translation_reach * (1 << 20) / kLineBytes));
}

Gpc::Gpc(const Machine& machine, int index, Tlb& translations)
    : Unit(machine.gpc_unit(index)),
      machine_(machine),
      partition_(machine.partition_of_gpc(index)),
      sm_latency_(machine.gpu.crossbar.sm_latency),
      l2_latency_(machine.gpu.crossbar.l2_latency),
      most_merges_(machine.gpu.crossbar.coalescer_merges),
      region_lines_(lines_of_a_tlb_entry(machine.gpu)),
      tlb_(translations),
      cpcs_(machine.gpu.chip.cpcs, {machine.gpu.crossbar.cpc_reads_in_flight}),
      read_credits_(machine.gpu.crossbar.gpc_sectors_in_flight),
      lrc_entries_(machine.gpu.crossbar.coalescer_entries),
      slice_queues_(machine.slices),
      code_cache_(machine.gpu.fetch.gpc_cache * 1024, machine.gpu.fetch.gpc_ways, machine.l1_replacement) {
  for (auto& [region, ready] : tlb_) ready = 0;
  recent_tlb_lookups_.fill({UINT64_MAX, 0});
}

Cycle Gpc::translate(LineAddress line, Cycle now) {
  const uint64_t region = number_of(line) / region_lines_;
  std::pair<uint64_t, Cycle>& recent = recent_tlb_lookups_[region % recent_tlb_lookups_.size()];
  if (recent.first != region) {
    const CrossbarConfig& config = machine_.gpu.crossbar;
    Cycle& ready = tlb_.try_emplace(region, now + config.translation_latency).first->second;
    if (ready == kNever) ready = now + config.translation_latency + config.page_walk_latency;
    recent = {region, ready};
  }
  return std::max(now, recent.second);
}

Cycle Gpc::run(std::span<const Message> arrivals, Cycle /*end*/) {
  for (const Message& message : arrivals.first(std::min(arrivals.size(), 2 * kPrefetchDistance))) prefetch_for(message);
  for (size_t i = 0; i < arrivals.size(); ++i) {
    if (i + 2 * kPrefetchDistance < arrivals.size()) prefetch_for(arrivals[i + 2 * kPrefetchDistance]);
    if (i + kPrefetchDistance < arrivals.size()) prefetch_merged(arrivals[i + kPrefetchDistance]);
    handle(arrivals[i]);
  }
  return kNever;
}

void Gpc::prefetch_for(const Message& message) {
  prefetch_on_host<true>(&lrc_slot(message.address));
  if (message.kind == MessageKind::data) readers_.prefetch(number_of(message.tag));
}

void Gpc::prefetch_merged(const Message& message) {
  const uint32_t reader =
      message.kind == MessageKind::data ? readers_[number_of(message.tag)].next : lrc_slot(message.address).reader;
  readers_.prefetch(reader == kNoItem ? 0 : reader);
}

void Gpc::handle(const Message& message) {
  const UncoreCosts& costs = machine_.costs;
  charge(message.node);
  switch (message.kind) {
    case MessageKind::read:
    case MessageKind::atomic:
    case MessageKind::bulk_read:
    case MessageKind::multicast_read:
      if (Cpc& cpc = cpc_of(message.source); cpc.credits == 0) {
        hold(cpc.held, message);
      } else {
        --cpc.credits;
        read(message);
      }
      break;
    case MessageKind::data:
      answer(message);
      break;
    case MessageKind::fetch_code:
    case MessageKind::fetch_constant:
      fetch(message);
      break;
    case MessageKind::fetched:
      code_mshrs_.close(message.tag,
                        [&](const Message& reply) { send(reply.origin, message.time + sm_latency_, reply); });
      break;
    case MessageKind::requester:
      requester_ = message;
      break;
    default:
      to_l2(message, std::max(costs.gpc_request, costs.gpc_write_sector * flits_of(message)));
  }
}

[[gnu::always_inline]] inline int Gpc::to_l2(Message request, Ticks port_time) {
  Cycle start = out_.take(request.time, port_time);
  if (number_of(request.address) >= kHostLineBit) [[unlikely]] {
    requester_.reset();
    send(machine_.host_link(), start + l2_latency_, request);
    return 0;
  }
  if (request.address < kFirstPrivateLine) {
    const Cycle translated = translate(request.address, start);
    // Nothing waits for a store, whose translation hides behind the end of the launch.
    if (request.kind != MessageKind::write) start = translated;
  }
  const int slice = machine_.slice_for(request.address, partition_);
  if (requester_) [[unlikely]] {
    send(machine_.slice_unit(slice), start + l2_latency_, *requester_);
    requester_.reset();
  }
  send(machine_.slice_unit(slice), start + l2_latency_, request);
  return slice;
}

// The hardware merges at the slice, where a hit stays for a short window, and longer while its reply waits to leave.
// Here, before the links and the queue, a read that is still open well after a hit's round trip is known to have
// missed.
bool Gpc::can_join(const Reader& first, const Message& request) const {
  if (first.line != request.address || (request.sectors & ~first.sectors) != 0 || first.chain_length >= most_merges_)
    return false;
  const UncoreCosts& costs = machine_.costs;
  const Cycle age = static_cast<uint32_t>(request.time) - first.asked_at;
  const Cycle backlog = slice_queues_[first.slice];
  if (age > costs.l2_latency + 2 * l2_latency_ + backlog + costs.coalescer_window) return true;
  const Cycle window = first.sectors == kWholeLine ? costs.coalescer_window : costs.coalescer_partial_window;
  // A reply of one sector is sent again for each reader, so joining it would not shorten the slice's queue.
  const uint32_t sectors = sector_count(first.sectors);
  return age <
         window + (sectors > 1 ? std::min(backlog, costs.coalescer_backlog) * sectors / sector_count(kWholeLine) : 0);
}

inline void Gpc::hold(Queue<Message>& queue, const Message& request) {
  if (requester_) [[unlikely]]
    queue.push(*std::exchange(requester_, std::nullopt));
  queue.push(request);
}

inline Message Gpc::release(Queue<Message>& queue, Cycle now) {
  if (queue.size() > 2 * kPrefetchDistance) prefetch_for(queue[2 * kPrefetchDistance]);
  if (queue.size() > kPrefetchDistance) prefetch_merged(queue[kPrefetchDistance]);
  if (queue.front().kind == MessageKind::requester) [[unlikely]]
    requester_ = queue.pop();
  Message request = queue.pop();
  request.time = now;
  charge(request.node);
  return request;
}

void Gpc::read(const Message& request) {
  if (read_credits_ <= 0) return hold(held_, request);
  const bool is_bulk = request.kind == MessageKind::bulk_read || request.kind == MessageKind::multicast_read;
  const MessageKind reply = is_bulk ? MessageKind::bulk_data : MessageKind::data;
  const uint32_t id =
      readers_.add({request.address, request.tag, kNoItem, request.source, reply, request.sectors, 1, 0, request.node});
  Message onward = request;
  if (request.kind != MessageKind::atomic) onward.kind = MessageKind::read;
  if (request.kind == MessageKind::read && (request.amount & kBypassesLrc) != 0) {
    onward.amount -= kBypassesLrc;
  } else if (request.kind == MessageKind::read || request.kind == MessageKind::bulk_read) {
    LrcEntry& slot = lrc_slot(request.address);
    if (slot.reader != kNoItem && slot.short_line == static_cast<uint32_t>(number_of(request.address))) {
      if (Reader& first = readers_[slot.reader]; can_join(first, request)) {
        ++first.chain_length;
        readers_[id].next = std::exchange(first.next, id);
        counters[Counter::merged_sectors] += sector_count(request.sectors);
        requester_.reset();
        return;
      }
    }
    slot = {id, static_cast<uint32_t>(number_of(request.address))};
  }
  onward.tag = MessageTag(id);
  read_credits_ -= static_cast<int>(sector_count(request.sectors));
  readers_[id].slice = to_l2(onward, machine_.costs.gpc_request);
  readers_[id].asked_at = request.time;
}

void Gpc::answer(const Message& data) {
  if (LrcEntry& slot = lrc_slot(data.address); slot.reader == number_of(data.tag)) slot.reader = kNoItem;
  if (number_of(data.address) < kHostLineBit) slice_queues_[readers_[number_of(data.tag)].slice] = data.amount;
  // Each sector of a reply names one reader, so a short one is sent again for the others.
  const uint32_t sectors = sector_count(data.sectors);
  const auto flits = round_up<uint32_t>(readers_[number_of(data.tag)].chain_length, sectors);
  const Cycle start = in_.take(data.time, machine_.costs.gpc_read_sector * flits);
  for (uint32_t id = number_of(data.tag); id != kNoItem;) {
    const Reader reader = readers_.remove(id);
    charge(reader.node);
    ++cpc_of(reader.sm).credits;
    send(reader.sm, start + sm_latency_,
         {.address = data.address, .tag = reader.tag, .kind = reader.reply, .sectors = reader.sectors});
    id = reader.next;
  }
  read_credits_ += static_cast<int>(sectors);
  while (read_credits_ > 0 && !held_.empty()) read(release(held_, data.time));
  for (Cpc& cpc : cpcs_) {
    for (; cpc.credits > 0 && !cpc.held.empty(); --cpc.credits) read(release(cpc.held, data.time));
  }
}

SectoredCache::Line& Gpc::fetch_line(LineAddress number, Cycle now) {
  SectoredCache::Line& line = code_cache_.access(code_cache_.set_for(number_of(number)), number).line;
  if (line.present == 0) {
    const MessageTag tag = code_mshrs_.open(&line, number, kWholeLine);
    to_l2({.address = number, .time = now, .tag = tag, .kind = MessageKind::fetch_code, .sectors = kWholeLine},
          machine_.costs.gpc_request);
  }
  return line;
}

void Gpc::fetch(const Message& request) {
  const FetchConfig& config = machine_.gpu.fetch;
  const Message reply = {
      .tag = request.tag, .origin = request.source, .amount = request.amount, .kind = MessageKind::fetched};
  const bool was_asked_for =
      code_cache_.find(code_cache_.set_for(number_of(request.address)), request.address) != nullptr;
  if (const SectoredCache::Line& line = fetch_line(request.address, request.time); line.pending != 0) {
    code_mshrs_.wait(line.fill, reply);
  } else {
    send(request.source, request.time + std::max<int>(config.gpc_latency - sm_latency_, sm_latency_), reply);
  }
  // Its own lines are twice as long as ours.
  fetch_line(LineAddress(number_of(request.address) ^ 1), request.time);
  if (request.kind != MessageKind::fetch_code || was_asked_for) return;
  for (int ahead = 1; ahead <= config.gpc_prefetch_lines; ++ahead) fetch_line(request.address + ahead, request.time);
}

void Gpc::add_counters(Cycle now, Counters& total) const {
  Unit::add_counters(now, total);
  total[Counter::busy_gpc_read_port] += in_.busy_cycles();
  total[Counter::busy_gpc_write_port] += out_.busy_cycles();
}

}  // namespace warpglass
