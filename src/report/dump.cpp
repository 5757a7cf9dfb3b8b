#include "report/dump.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace warpglass {
namespace {

std::string access_text(const Access& access) {
  const std::string head = fmt::format("access space={} lanes={:08x}", name_of(access.space()), access.lanes());
  if (access.is_strided()) return fmt::format("{} lane0={:#x} stride={}", head, access.base(), access.stride());
  std::vector<Address> addresses;
  for_each_bit(access.lanes(), [&](int lane) { addresses.push_back(access.address(lane)); });
  return fmt::format("{} addresses={:#x}", head, fmt::join(addresses, ","));
}

template <size_t N, class Enum>
const char* name_in(const char* const (&names)[N], Enum value) {
  return static_cast<size_t>(value) < N ? names[static_cast<size_t>(value)] : "?";
}

// Empty when there are no more.
std::string take_event_text(Payload& payload) {
  constexpr const char* kActions[] = {"init", "update", "wait", "wait_parity"};
  constexpr const char* kDirections[] = {"load", "store", "reduce", "prefetch", "shared_to_shared"};
  if (const auto access = payload.take_access()) return access_text(*access);
  if (const auto arrival = payload.take<BarrierArrival>())
    return fmt::format("barrier id={} threads={}", arrival->id, arrival->threads);
  if (const auto event = payload.take<MbarrierEvent>()) {
    return fmt::format("mbarrier action={} address={:#x} count={} bytes={} lanes={:08x}",
                       name_in(kActions, event->action), event->address, event->count, event->bytes, event->lanes);
  }
  if (const auto wait = payload.take<StoreWait>())
    return fmt::format("poll word={:#x} stores={}", wait->word, wait->stores);
  if (const auto bulk = payload.take<BulkTransfer>()) {
    return fmt::format("bulk direction={} shared={:#x} barrier={:#x} multicast={:#x} bytes={} tensor_map={:#x}",
                       name_in(kDirections, bulk->direction), bulk->shared_address, bulk->barrier, bulk->multicast,
                       bulk->bytes, bulk->tensor_map);
  }
  if (const auto rows = payload.take<BulkRows>())
    return fmt::format("rows first={:#x} row_bytes={} rows={} stride={}", rows->first, rows->row_bytes, rows->rows,
                       rows->stride);
  if (const auto sleep = payload.take<Sleep>()) return fmt::format("sleep ns={}", sleep->nanoseconds);
  return "";
}

std::string scoreboard_text(uint8_t scoreboard) {
  return scoreboard == kNoScoreboard ? "-" : std::to_string(scoreboard);
}

}  // namespace

void dump_header(std::FILE* out, const LaunchHeader& header) {
  const LaunchShape& shape = header.shape;
  fmt::print(out, "kernel={}\n", printable(demangle(header.kernel)));
  if (!header.tag.empty()) fmt::print(out, "tag={}\n", printable(header.tag));
  fmt::print(out, "arch={} grid={} block={} cluster={} cooperative={}\n", printable(header.arch), to_string(shape.grid),
             to_string(shape.block), shape.cluster ? to_string(*shape.cluster) : "none", shape.cooperative);
  fmt::print(out, "registers={} static_shared_bytes={} dynamic_shared_bytes={} local_bytes={}\n", shape.registers,
             shape.static_shared_bytes, shape.dynamic_shared_bytes, shape.local_bytes);
}

void dump_code(std::FILE* out, const Program& program) {
  for (const Instruction& instruction : program.instructions) {
    const ControlBits& control = instruction.control;
    fmt::print(out, "pc={:#06x} stall={:<2} yield={:d} write={} read={} wait={:06b} reuse={:03b}  {}\n",
               instruction.offset, control.stall, control.yield, scoreboard_text(control.write_scoreboard),
               scoreboard_text(control.read_scoreboard), control.wait_mask, control.reuse, printable(instruction.text));
  }
}

void dump_warp(std::FILE* out, const TraceFile& trace, uint64_t block, uint32_t warp) {
  fmt::print(out, "block={} warp={}\n", to_string(trace.info().header.shape.grid.position_of(block)), warp);
  BlockReader streams;
  streams.open(trace, block);
  for (WarpReader reader(streams, warp); reader.advance();) {
    const Instruction& instruction = trace.info().program.instructions[reader.index()];
    WarpReader::Step step = reader.take();
    fmt::print(out, "pc={:#06x} active={:08x} executing={:08x}  {}\n", instruction.offset, reader.active(),
               step.executing, printable(instruction.text));
    for (std::string event = take_event_text(step.payload); !event.empty(); event = take_event_text(step.payload))
      fmt::print(out, "    {}\n", event);
  }
}

}  // namespace warpglass
