#include "model/memory/dram_channel.h"

#include "model/hosting/channel_policies.h"

namespace warpglass {

DramChannel::DramChannel(const Machine& machine, int index)
    : Unit(machine.channel_unit(index)),
      machine_(machine),
      costs_(machine.costs),
      window_(machine.gpu.dram.queue),
      write_batch_(machine.gpu.dram.write_batch),
      write_backlog_(std::max<uint32_t>(machine.gpu.dram.write_backlog, write_batch_)),
      reads_per_write_(1 / machine.gpu.dram.write_share - 1),
      policies_(machine.has_policy_objects ? ChannelPolicies::make(machine.gpu, index, counters) : nullptr),
      precharges_on_demand_(policies_ && policies_->page_policy),
      banks_(machine.gpu.dram.banks) {
  for (size_t bank = 0; bank < banks_.size(); ++bank)
    banks_[bank].next_refresh = costs_.refresh_interval * (bank + 1) / banks_.size();
}

DramChannel::~DramChannel() = default;

Cycle DramChannel::run(std::span<const Message> arrivals, Cycle end) {
  for (const Message& message : arrivals) {
    if (message.kind == MessageKind::requester) [[unlikely]] {
      if (policies_) policies_->requester = message;
      continue;
    }
    while (next_decision() < message.time) serve_one();
    accept(message);
  }
  while (next_decision() < end) serve_one();
  return next_decision();
}

void DramChannel::accept(const Message& message) {
  last_arrival_ = message.time;
  is_draining_ = message.kind == MessageKind::drain_writes || (is_draining_ && message.kind != MessageKind::read);
  if (message.kind != MessageKind::drain_writes) enqueue(message);
  writes_are_next_ = writes_go_next();
}

void DramChannel::enqueue(const Message& message) {
  const uint64_t row = machine_.row_of(message.address);
  const auto bank = static_cast<uint8_t>((row * 0x9e3779b97f4a7c15 >> 32) * banks_.size() >> 32);
  const Request request = {row, message.time, message.tag, message.node, message.source, bank, message.sectors};
  (message.kind == MessageKind::read ? reads_ : writes_).push(request);
  if (policies_) [[unlikely]]
    show_to_policies(message, request);
  has_urgent_writes_ |= message.kind == MessageKind::urgent_write_back;
  if (message.kind != MessageKind::read && writes_.size() > writes_that_may_wait() + write_batch_) hold_stores(message);
}

// Tells the sender when the excess will be gone.
void DramChannel::hold_stores(const Message& write) {
  charge(write.node);
  const uint32_t excess = writes_.size() - writes_that_may_wait() - write_batch_;
  const Cycle caught_up = write.time + to_cycle(costs_.dram_sector * sector_count(write.sectors) * excess);
  send(write.source, write.time + costs_.dram_latency,
       {.address = carrying(caught_up), .kind = MessageKind::writes_backed_up});
}

// Writes earn a batch by waiting for their share of reads or for an idle bus, and take one if they are too far behind.
bool DramChannel::writes_go_next() const {
  if (writes_.empty()) return false;
  if (is_draining_ && reads_.empty()) return true;
  const bool are_behind = writes_.size() > writes_that_may_wait();
  const bool had_a_batch = served_this_turn_ >= write_batch_;
  if (writing_) return !had_a_batch || are_behind;
  if (served_this_turn_ >= reads_owed_) return true;
  if (!reads_.empty()) return are_behind && had_a_batch;
  const Ticks idle = idle_this_turn_ + std::max(bus_free_, to_ticks(last_arrival_)) - bus_free_;
  const Ticks batch = costs_.dram_sector * sector_count(kWholeLine) * std::min(writes_.size(), write_batch_);
  return are_behind ||
         cycles_of(idle) >= cycles_of(batch) + machine_.gpu.dram.idle_turnarounds * cycles_of(costs_.turnaround);
}

Cycle DramChannel::next_decision() const {
  if (reads_.empty() && !writes_are_next_) return kNever;
  return std::max(whole_cycles_in(bus_free_), last_arrival_);
}

void DramChannel::turn_bus() {
  // They may have waited long, but go only now.
  if (writes_are_next_) bus_free_ = std::max(bus_free_, to_ticks(last_arrival_));
  if (writes_are_next_ == writing_) return;
  if (writing_) {
    const double least = std::min(*machine_.gpu.dram.least_read_batches, reads_per_write_) * write_batch_;
    reads_owed_ = std::max({1.0, least, std::min(served_this_turn_, write_batch_) * reads_per_write_});
  }
  writing_ = writes_are_next_;
  served_this_turn_ = 0;
  idle_this_turn_ = {};
  bus_free_ += costs_.turnaround;
}

bool DramChannel::is_row_hit(const Request& request) const {
  const Bank& bank = banks_[request.bank];
  return bank.open_row == request.row && std::max(bus_free_, to_ticks(request.arrival)) < bank.next_refresh;
}

uint32_t DramChannel::first_row_hit() const {
  const Queue<Request>& queue = current();
  const uint32_t choices = size();
  uint32_t position = 0;
  while (position < choices && !is_row_hit(queue[position])) ++position;
  return position;
}

Ticks DramChannel::activation_time(const Request& request) const {
  const Bank& bank = banks_[request.bank];
  // Without a page policy, a row is closed as early as hindsight allows.
  const Ticks closing = precharges_on_demand_ && bank.open_row != UINT64_MAX
                            ? std::max(bank.last_used, to_ticks(request.arrival))
                            : bank.last_used;
  const Ticks bank_free =
      bank.last_used == Ticks() ? Ticks() : std::max(closing + costs_.precharge, bank.activated + costs_.row_cycle);
  const Ticks start = std::max({to_ticks(request.arrival), bank_free, next_activation_});
  const Ticks needed = std::max(start + costs_.activate, bus_free_);
  if (needed < bank.next_refresh) return start;
  const Ticks latest_refresh = needed - (needed - bank.next_refresh) % costs_.refresh_interval;
  return std::max(start, latest_refresh + costs_.refresh);
}

Ticks DramChannel::data_time(const Request& request) const {
  const Ticks row_open = is_row_hit(request) ? to_ticks(request.arrival) : activation_time(request) + costs_.activate;
  return std::max(row_open, bus_free_);
}

uint64_t DramChannel::delay(uint32_t position) const {
  return static_cast<uint64_t>(data_time(current()[position]) - bus_free_);
}

uint32_t DramChannel::pick() {
  if (current().size() == 1) return 0;
  const uint32_t position = machine_.dram_scheduler.pick(*this);
  if (position >= size()) [[unlikely]]
    refuse_pick(position);
  return position;
}

void DramChannel::serve_one() {
  turn_bus();
  Queue<Request>& queue = writing_ ? writes_ : reads_;
  const uint32_t position = policies_ ? pick_with_policies() : pick();
  const Request request = queue.remove(position);
  charge(request.node);
  if (writes_.size() < write_batch_) has_urgent_writes_ = false;
  idle_this_turn_ += std::max(bus_free_, to_ticks(request.arrival)) - bus_free_;
  Ticks start = data_time(request);
  Bank& bank = banks_[request.bank];
  if (!is_row_hit(request)) {
    bank.activated = activation_time(request);
    bank.open_row = request.row;
    while (bank.next_refresh <= start) bank.next_refresh += costs_.refresh_interval;
    next_activation_ = std::max(next_activation_, to_ticks(request.arrival)) + costs_.activate_interval;
    start += costs_.activate_overhead;
    ++counters[Counter::dram_activations];
  }
  const uint32_t sectors = sector_count(request.sectors);
  bank.last_used = bus_free_ = start + costs_.dram_sector * sectors;
  bus_busy_ += costs_.dram_sector * sectors;
  ++served_this_turn_;
  counters[writing_ ? Counter::dram_write_sectors : Counter::dram_read_sectors] += sectors;
  if (policies_) [[unlikely]]
    served_with_policies(position, bank);
  writes_are_next_ = writes_go_next();
  if (!writing_) {
    const Cycle done = std::max(to_cycle(bus_free_), last_arrival_);
    send(request.slice, done + costs_.dram_latency, {.tag = request.tag, .kind = MessageKind::data});
  }
}

uint64_t DramChannel::queued_write_sectors(NodeId node) const {
  uint64_t sectors = 0;
  for (uint32_t position = 0; position < writes_.size(); ++position)
    sectors += writes_[position].node == node ? sector_count(writes_[position].sectors) : 0;
  return sectors;
}

void DramChannel::add_counters(Cycle now, Counters& total) const {
  Unit::add_counters(now, total);
  total[Counter::busy_dram] += whole_cycles_in(bus_busy_);
}

}  // namespace warpglass
