#include "model/sm/asynchronous/wgmma_unit.h"

namespace warpglass {

WgmmaUnit::WgmmaUnit(SmContext& context, WarpSet& warps, SubCorePipes& pipes)
    : context_(context), warps_(warps), pipes_(pipes), queue_depth_(context.gpu.tensor.wgmma_queue) {}

void WgmmaUnit::issue(WarpId id, const TimedInstruction& instruction) {
  warps_.open(id, instruction);
  issued_[id].push(&instruction);
  ahead_ |= warps_[id].bit;
  pipes_[id / kSlotsPerSubCore][Pipe::wgmma] =
      queued_[id / kSlotsPerSubCore] >= queue_depth_ ? kNever : context_.now + 1;
  gather(warps_[id].block, warps_[id].number / 4);
}

void WgmmaUnit::warp_exited(WarpId id) { gather(warps_[id].block, warps_[id].number / 4); }

void WgmmaUnit::gather(uint8_t block, uint32_t group) {
  const Block& owner = context_.blocks[block];
  const uint32_t end = std::min(4 * group + 4, owner.launch().shape().warps_per_block());
  while (true) {
    Operation operation = {};
    for (uint32_t number = 4 * group; number < end; ++number) {
      const WarpId id = owner.warps[number];
      const bool is_still_here = warps_[id].block == block && warps_[id].number == number;
      if (is_still_here && !issued_[id].empty()) {
        operation.warps[operation.warp_count++] = id;
      } else if ((owner.live_warps >> number & 1) != 0) {
        return;
      }
    }
    if (operation.warp_count == 0) return;
    for (const WarpId id : std::span(operation.warps).first(operation.warp_count)) {
      operation.instruction = issued_[id].pop();
      if (issued_[id].empty()) ahead_ &= ~warps_[id].bit;
      if (++queued_[id / kSlotsPerSubCore] >= queue_depth_) pipes_[id / kSlotsPerSubCore][Pipe::wgmma] = kNever;
    }
    operations_.push(operation);
    if (operations_.size() == 1) start_next();
  }
}

void WgmmaUnit::start_next() {
  const ChargeScope charge(context_.unit, warps_[operations_.front().warps[0]].launch);
  const TimedInstruction& instruction = *operations_.front().instruction;
  started_ = context_.now;
  fills_at_start_ = context_.fill_ticks;
  context_.data_array.take(started_, to_ticks(instruction.amount));
  context_.set_timer(started_ + std::max(instruction.interval, instruction.amount), TimerKind::wgmma_done);
}

void WgmmaUnit::finish_running() {
  context_.unit.charge(warps_[operations_.front().warps[0]].launch);
  const TimedInstruction& instruction = *operations_.front().instruction;
  // Fills cannot starve it: they get at most as many cycles as it needs itself.
  const Cycle lost = std::min<Cycle>(to_cycle(context_.fill_ticks - fills_at_start_), instruction.amount);
  if (const Cycle reads_done = started_ + instruction.amount + lost; reads_done > context_.now) {
    return context_.set_timer(reads_done, TimerKind::wgmma_done);
  }
  const Operation operation = operations_.pop();
  if (context_.observer != nullptr)
    context_.observer->multiplied(warps_[operation.warps[0]], instruction, started_, context_.now);
  busy_cycles_ += instruction.interval;
  context_.tenant->tensor_used_at = context_.now;

  context_.count(Counter::tensor_active, kSubCores * instruction.interval);
  context_.count(Counter::shared_wavefronts, instruction.amount);
  for (const WarpId id : std::span(operation.warps).first(operation.warp_count)) {
    if (--queued_[id / kSlotsPerSubCore] < queue_depth_) pipes_[id / kSlotsPerSubCore][Pipe::wgmma] = context_.now;
    warps_.resolve({&instruction, id}, context_.now + instruction.latency);
  }
  warps_.pipe_reopened();
  if (!operations_.empty()) start_next();
}

}  // namespace warpglass
