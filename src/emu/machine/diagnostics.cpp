// What a cluster says when a kernel fails.
#include "emu/fault.h"
#include "emu/machine/cluster.h"

namespace warpglass::emu {
namespace {

std::string describe_place(const Warp& warp, const Program& program, uint32_t pc) {
  return fmt::format("block {}, warp {}, at {}", warp.block->index, warp.index,
                     pc < program.instructions.size() ? describe(program.instructions[pc])
                                                      : fmt::format("0x{:04x}", uint64_t{pc} * kInstructionBytes));
}

std::string describe_mbarrier(const Mbarrier& barrier) {
  return fmt::format("waits for mbarrier {:#x} in phase {} (parity {}): {} of {} arrivals and {} bytes outstanding",
                     barrier.address, barrier.ended.count, barrier.phase ? 1 : 0, barrier.pending,
                     barrier.expected - barrier.dropped, barrier.bytes);
}

}  // namespace

std::string Cluster::describe_position(const Warp& warp) const {
  return describe_place(warp, launch.kernel.program(), warp.pc);
}

void Cluster::fail(const Warp& warp, const std::exception& cause) const {
  throw KernelFault(KernelFault::of(cause), "{}: {}", describe_position(warp), cause.what());
}

std::string Cluster::describe_wait(const Warp& warp) const {
  const Program& program = launch.kernel.program();
  if (warp.status == Warp::Status::at_barrier) {
    const std::string place = describe_place(warp, program, warp.pc - 1);
    for (uint32_t id = 0; id < Block::kBarriers; ++id) {
      const BlockBarrier& named = warp.block->barriers[id];
      if (!warp.awaits(named.released)) continue;
      return fmt::format("{}: waits for barrier {}, which {} of {} threads have reached", place, id,
                         named.arrived_threads,
                         named.expected_threads != 0 ? named.expected_threads : warp.block->live_warps * kWarpLanes);
    }
    return place + (warp.awaits(barrier.passed()) ? ": waits for the cluster" : ": waits for its warpgroup");
  }
  for (const Split& split : warp.splits) {
    if (split.barrier != nullptr)
      return describe_place(warp, program, split.pc) + ": " + describe_mbarrier(*split.barrier);
  }
  if (warp.status != Warp::Status::between_splits)
    return describe_position(warp) +
           (warp.wait_loops.in_turn(warp.effects) || launch.plan.ops[warp.pc].polls ? ": polls memory" : ": runs");
  const Split& split = warp.splits.front();
  return fmt::format("{}: lanes {:#010x} wait for the others",
                     describe_place(warp, program, split.pc - (split.state == Split::State::gathering ? 0 : 1)),
                     split.lanes);
}

std::string Cluster::describe_waits() const {
  std::string lines;
  for (const Warp& warp : warps) {
    if (warp.status != Warp::Status::exited) lines += "\n  " + describe_wait(warp);
  }
  return lines;
}

}  // namespace warpglass::emu
