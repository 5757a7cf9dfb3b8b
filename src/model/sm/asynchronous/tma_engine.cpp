#include "model/sm/asynchronous/tma_engine.h"

#include "model/hosting/sm_policies.h"

#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "model/sm/instrumentation/run_ahead.h"
#include "model/sm/synchronisation/cluster_link.h"

namespace warpglass {
namespace {

// Requests are made this far ahead of their time, and multicast data is handed on in pieces of this size. Both only
// save events.
constexpr Cycle kSendAhead = 32;
constexpr uint32_t kForwardBytes = 1024;

uint8_t group_scoreboard(const TimedInstruction& commit) {
  return commit.write_scoreboard != kNoScoreboard ? commit.write_scoreboard : commit.read_scoreboard;
}

}  // namespace

TmaEngine::TmaEngine(SmContext& context, WarpSet& warps, Mbarriers& mbarriers)
    : context_(context),
      warps_(warps),
      mbarriers_(mbarriers),
      config_(context.gpu.tma),
      line_time_(ticks_in(config_.line_interval)) {}

void TmaEngine::issue(WarpId id, const TimedInstruction& instruction, Payload payload) {
  const Cycle start = intake_.take(context_.now, to_ticks(config_.command_interval));
  const Cycle taken = start + context_.gpu.l1.shared_latency;
  warps_.sources_read(id, instruction, taken);
  warps_.result_at(id, instruction, taken);
  mbarriers_.apply_all(warps_[id].block, payload, start);
  const std::optional<BulkTransfer> transfer = payload.take<BulkTransfer>();
  if (!transfer) return;
  Command command = {.transfer = *transfer,
                     .ready_at = std::max(start, map_ready_at(transfer->tensor_map)) + config_.latency,
                     .bytes_left = transfer->bytes,
                     .warp = id};
  while (const std::optional<BulkRows> rows = payload.take<BulkRows>()) {
    if (rows->rows == 0 || rows->row_bytes == 0) continue;
    if (uint64_t{rows->rows} * rows->row_bytes > kMostBulkCopyBytes)
      throw KernelError("a bulk copy moves more than {} MiB", kMostBulkCopyBytes >> 20);
    rows_.push(*rows);
    ++command.row_groups;
  }
  command.issued_at = context_.now;
  context_.count(Counter::tma_bytes, transfer->bytes);
  if (context_.observer != nullptr) context_.observer->tally_of(instruction).bulk_bytes += transfer->bytes;
  const RunAhead* const ahead = context_.tenant->run_ahead;
  if (ahead != nullptr && ahead->covers(instruction) && transfer->direction == BulkDirection::load)
    run_ahead(command, taken);
  warps_.begin_work(id);
  const uint32_t number = commands_.add(command);
  if (context_.policies != nullptr) context_.policies->begin_bulk_copy(number, id, instruction.offset);
  order_.push(number);
  send_requests();
}

void TmaEngine::run_ahead(Command& command, Cycle earliest) {
  context_.tenant->run_ahead->of_block(warps_[command.warp].block, warps_.block_of(command.warp))
      .issued(command.transfer.bytes, context_.now, [this, early = command, earliest](Cycle time) mutable {
        deliver(early, early.bytes_left, std::max(time, earliest), true);
      });
  command.runs_ahead = true;
  command.bytes_left = 0;
}

void TmaEngine::commit(WarpId id, const TimedInstruction& instruction) {
  order_.push(commands_.add(
      {.commit = warps_.open(id, instruction, group_scoreboard(instruction)), .ready_at = context_.now, .warp = id}));
  send_requests();
}

void TmaEngine::timer_ran_out() {
  timer_set_ = false;
  send_requests();
}

void TmaEngine::send_requests() {
  while (!order_.empty() && !timer_set_ && in_flight_ < static_cast<uint32_t>(config_.lines_in_flight)) {
    const uint32_t id = order_.front();
    const Cycle due =
        std::max(commands_[id].ready_at, last_sent_ > context_.now + 2 * kSendAhead ? last_sent_ - kSendAhead : 0);
    if (due > context_.now) {
      timer_set_ = true;
      return context_.set_timer(due, TimerKind::tma_ready);
    }

    const ChargeScope charge(context_.unit, warps_[commands_[id].warp].launch);
    if (commands_[id].row_groups != 0) send_line(id);
    if (commands_[id].row_groups == 0) finish_sending(order_.pop());
  }
}

void TmaEngine::forget_maps() {
  known_maps_.clear();
  prefetches_ = {};
}

// A trace does not say which map a prefetch named, so each is taken to be for the next new one.
Cycle TmaEngine::map_ready_at(Address map) {
  if (map == 0 || context_.gpu.fetch.perfect) return 0;
  for (const auto& [known, ready] : known_maps_) {
    if (known == map) return ready;
  }
  if (std::ssize(known_maps_) == config_.cached_descriptors) known_maps_.erase(known_maps_.begin());
  return known_maps_
      .emplace_back(map, (prefetches_.empty() ? context_.now : prefetches_.pop()) + config_.descriptor_latency)
      .second;
}

void TmaEngine::send_line(uint32_t id) {
  Command& command = commands_[id];
  BulkRows& rows = rows_.front();
  const Address from = rows.first + sent_of_row_;
  const uint32_t bytes = std::min<uint32_t>(rows.row_bytes - sent_of_row_, kLineBytes - from % kLineBytes);
  const SectorMask sectors = sectors_touching(from, from + bytes);
  if ((sent_of_row_ += bytes) == rows.row_bytes) {
    sent_of_row_ = 0;
    rows.first += rows.stride;
    if (--rows.rows == 0) {
      rows_.pop();
      --command.row_groups;
    }
  }

  Message request = {.address = line_holding(from),
                     .tag = MessageTag(id),
                     .amount = static_cast<uint16_t>(sector_count(sectors)),
                     .kind = MessageKind::bulk_read,
                     .sectors = sectors};
  const BulkDirection direction = command.transfer.direction;
  if (direction == BulkDirection::store || direction == BulkDirection::reduce) {
    request.kind = direction == BulkDirection::reduce ? MessageKind::reduction : MessageKind::write;
    if (direction == BulkDirection::store) request.amount = sectors & ~sectors_within(from, from + bytes);
    request.tag = MessageTag(kTagBit);
    context_.data_array.take(context_.now, kTicksPerCycle);

  } else {
    if (command.transfer.multicast != 0) request.kind = MessageKind::multicast_read;
    ++command.unanswered;
  }
  ++in_flight_;
  if (context_.policies != nullptr) [[unlikely]]
    context_.policies->resume_bulk_copy(id);
  last_sent_ = context_.send_to_memory(requests_.take(context_.now, line_time_), request);
}

void TmaEngine::finish_sending(uint32_t id) {
  Command& command = commands_[id];
  command.sent = true;
  const Cycle now = std::max(context_.now, last_sent_);
  if (const TimedInstruction* const commit = command.commit.instruction) {
    warps_.resolve(commands_.remove(id).commit, group_scoreboard(*commit), now + config_.commit_latency);
  } else if (command.transfer.direction == BulkDirection::shared_to_shared) {
    context_.count(Counter::remote_shared_bytes, command.transfer.bytes);
    requests_.take(now, ticks_in(command.transfer.bytes / context_.gpu.crossbar.remote_shared_bandwidth));
    finish(id, last_sent_ = requests_.free_at());
  } else if (command.unanswered == 0) {
    finish(id, now);
  }
}

void TmaEngine::receive_data(const Message& data) {
  Command& command = commands_[number_of(data.tag)];
  const uint32_t sectors = sector_count(data.sectors);
  const Cycle written =
      command.transfer.direction == BulkDirection::prefetch ? context_.now : context_.receive(sectors);
  --in_flight_;
  if (--command.unanswered == 0 && command.sent) {
    finish(number_of(data.tag), written);
  } else if (command.transfer.multicast != 0 &&
             (command.unforwarded_bytes += sectors * kSectorBytes) >= kForwardBytes &&
             command.unforwarded_bytes < command.bytes_left) {
    deliver(command, std::exchange(command.unforwarded_bytes, 0), context_.now, false);
  }
  send_requests();
}

void TmaEngine::write_done() {
  --in_flight_;

  send_requests();
}

void TmaEngine::deliver(Command& command, uint32_t bytes, Cycle time, bool is_last) {
  const BulkTransfer& transfer = command.transfer;
  const uint8_t slot = warps_[command.warp].block;
  const Block& block = context_.blocks[slot];
  command.bytes_left -= bytes;
  if (transfer.multicast == 0) return mbarriers_.complete_bytes(slot, transfer.barrier, bytes, time);
  for_each_bit(transfer.multicast, [&](uint32_t rank) {
    if (rank != block.assignment->rank) {
      send_to_block(context_, block, rank, transfer.barrier, time,
                    {.tag = MessageTag(-bytes), .kind = MessageKind::multicast_data});
    } else if (is_last) {
      mbarriers_.complete_bytes(slot, rank << 24 | (transfer.barrier & kSharedOffsetMask), transfer.bytes, time);
    }
  });
}

void TmaEngine::finish(uint32_t id, Cycle time) {
  Command command = commands_.remove(id);
  const BulkDirection direction = command.transfer.direction;
  if (command.runs_ahead) {
    context_.tenant->run_ahead->of_block(warps_[command.warp].block, warps_.block_of(command.warp))
        .arrived(command.transfer.bytes, time);
  } else if (direction == BulkDirection::load || direction == BulkDirection::shared_to_shared) {
    deliver(command, command.bytes_left, time, true);
  }
  if (context_.observer != nullptr)
    context_.observer->copied(warps_[command.warp], command.transfer, command.issued_at, time);
  warps_.end_work(command.warp);
}

}  // namespace warpglass
