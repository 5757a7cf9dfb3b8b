#include "model/frontend/copy_engine.h"

#include <utility>

#include "workload/transfers.h"

namespace warpglass {
namespace {

// Lines that are sent in one go. This only saves events.
constexpr int kBurstLines = 32;

}  // namespace

Ticks line_time(double gigabytes_per_second, const Machine& machine) {
  return ticks_in(kLineBytes / gigabytes_per_second * machine.sm_mhz() / 1000);
}

Cycle PcieLanes::take(bool to_device, Cycle now, const Machine& machine) {
  const PcieConfig& pcie = machine.gpu.pcie;
  const Ticks time = line_time(pcie.bandwidth, machine);
  (to_device ? to_host_ : to_device_).take(now, ticks_in(cycles_of(time) * pcie.reverse_share));
  return (to_device ? to_device_ : to_host_).take(now, time);
}

void CopyEngine::enqueue(NodeId node, const std::vector<Transfer>& transfers, Cycle now) {
  Copy& copy = copies_.emplace_back(Copy{node});
  for (const Transfer& transfer : transfers) {
    if (transfer.bytes() == 0) continue;
    if (!transfer.source && transfer.destination.memory != MemoryKind::device)
      copy.host_memset_bytes += transfer.bytes();
    if (transfer.source && transfer.source->memory == MemoryKind::device) copy.passes.push_back({transfer, false});
    if (transfer.destination.memory == MemoryKind::device) copy.passes.push_back({transfer, true});
  }
  if (copies_.size() == 1) begin(now);
}

void CopyEngine::begin(Cycle now) {
  const std::deque<Pass>& passes = copies_.front().passes;
  const bool reads_host = !passes.empty() && passes.front().writes;
  started_ = now;
  next_ = now + machine_.cycles_in(machine_.gpu.copy.setup + (reads_host ? *machine_.gpu.pcie.latency : 0));
}

void CopyEngine::answered(Cycle now) {
  --in_flight_;
  if (next_ == kNever) next_ = now;
}

void CopyEngine::act() {
  const Cycle now = std::exchange(next_, kNever);
  Copy& copy = copies_.front();
  unit_.charge(copy.node);
  for (int line = 0; line < kBurstLines && copy.host_memset_bytes != 0; ++line) {
    const uint64_t bytes = std::min<uint64_t>(copy.host_memset_bytes, kLineBytes);
    copy.host_memset_bytes -= bytes;
    unit_.counters[Counter::host_sectors] += divide_up<uint64_t>(bytes, kSectorBytes);
    next_ = lanes_.take(false, now, machine_);
  }
  if (next_ != kNever) return;
  for (int line = 0; line < kBurstLines && !copy.passes.empty() && in_flight_ < machine_.gpu.copy.lines_in_flight;
       ++line)
    next_ = send_line(now);
  if (!copy.passes.empty() || in_flight_ != 0) return;
  unit_.send(machine_.block_scheduler(), now + machine_.lookahead(),
             {.address = carrying(started_), .kind = MessageKind::copy_done});
  copies_.pop_front();
  if (!copies_.empty()) begin(now);
}

Cycle CopyEngine::send_line(Cycle now) {
  std::deque<Pass>& passes = copies_.front().passes;
  const auto& [transfer, writes] = passes.front();
  const std::optional<Surface>& other_side = writes ? transfer.source : transfer.destination;
  const Address from = row_address(transfer, writes ? transfer.destination : *transfer.source, row_) + sent_of_row_;
  const Address to = from + std::min(transfer.row_bytes - sent_of_row_, kLineBytes - from % kLineBytes);
  const SectorMask sectors = sectors_touching(from, to);

  Cycle sent = now;
  if (other_side && other_side->memory == MemoryKind::pageable)
    sent = staging_.take(now, line_time(machine_.gpu.pcie.pageable_bandwidth, machine_));
  if (other_side && other_side->memory != MemoryKind::device) {
    sent = std::max(sent, lanes_.take(writes, now, machine_));
    unit_.counters[Counter::host_sectors] += sector_count(sectors);
  }
  unit_.send(machine_.slice_unit(machine_.home_slice(line_holding(from))), sent + machine_.gpu.crossbar.l2_latency,
             {.address = line_holding(from),
              .tag = MessageTag(tag_),
              .origin = unit_.id(),
              .amount = static_cast<uint16_t>(writes ? sectors & ~sectors_within(from, to) : 0),
              .kind = writes ? MessageKind::write : MessageKind::read,
              .sectors = sectors});
  ++in_flight_;

  if ((sent_of_row_ += to - from) < transfer.row_bytes) return sent;
  sent_of_row_ = 0;
  if (++row_ < transfer.rows * transfer.slices) return sent;
  row_ = 0;
  passes.pop_front();
  return sent;
}

}  // namespace warpglass
