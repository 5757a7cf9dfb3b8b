#include "model/sm/load_store/remote_shared.h"

#include "model/sm/synchronisation/cluster_link.h"

namespace warpglass {

RemoteShared::RemoteShared(SmContext& context, OrderedResults& results, L1Cache& l1)
    : context_(context),
      results_(results),
      l1_(l1),
      packet_time_(ticks_in(kSectorBytes / context.gpu.crossbar.remote_shared_bandwidth)) {}

Cycle RemoteShared::request(WarpId id, const Block& from, const Access& access, const TimedInstruction& instruction,
                            uint32_t entry, Cycle time) {
  const bool is_load = instruction.action == Action::load;
  const bool is_dense =
      access.is_strided() && (access.stride() == instruction.access_bytes || (is_load && access.stride() == 0));
  for (LaneMask rest = access.lanes(); rest != 0;) {
    const uint32_t rank = rank_in(access.address(std::countr_zero(rest)));
    LaneMask lanes = 0;
    for_each_bit(rest, [&](int lane) { lanes |= rank_in(access.address(lane)) == rank ? 1U << lane : 0; });
    rest &= ~lanes;
    // Consecutive lanes share packets, and one packet the other way asks for or acknowledges a line of them.
    const uint32_t count = std::popcount(lanes);
    const uint32_t data_packets = is_dense ? std::max(1U, divide_up(count * access.stride(), kSectorBytes)) : count;
    const uint32_t other_packets = is_dense ? divide_up(data_packets, 4U) : count;
    context_.count(Counter::remote_shared_bytes, count * instruction.access_bytes);
    // As toward L2, an atomic that returns its value takes twice the room.
    const uint32_t width = instruction.action == Action::atomic && instruction.returns_value ? 2 : 1;
    time = out_.take(time, packet_time_ * (is_load ? other_packets : data_packets * width));
    results_.expect(entry);
    l1_.expect_acknowledgement(id);
    send_to_block(context_, from, access.space() == Space::shared ? from.assignment->rank : rank, id, time,
                  {.tag = MessageTag(entry),
                   .amount = static_cast<uint16_t>(is_load ? data_packets : other_packets),
                   .kind = MessageKind::remote_request});
  }
  return out_.free_at();
}

// `amount` is the packets of the reply, and the address's low byte the warp that asked.
void RemoteShared::serve(const Message& request) {
  context_.data_array.take(context_.now, to_ticks(divide_up<uint32_t>(request.amount, 4)));
  out_.take(context_.now, packet_time_ * request.amount);
  context_.unit.send(request.source,
                     out_.free_at() + context_.gpu.crossbar.remote_shared_latency + 2 * context_.link_latency,
                     {.address = request.address, .tag = request.tag, .kind = MessageKind::remote_reply});
}

void RemoteShared::receive_reply(const Message& reply) {
  l1_.acknowledge(static_cast<WarpId>(shared_offset_in(reply)));
  results_.answer(number_of(reply.tag), context_.now + context_.gpu.l1.shared_latency);
}

}  // namespace warpglass
