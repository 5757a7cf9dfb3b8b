#include "model/memory/warming.h"

#include <utility>

namespace warpglass {
namespace {

uint64_t bytes_in(double mebibytes) { return static_cast<uint64_t>(mebibytes * (1 << 20)); }

SectoredCache::Line& line_at_home(WarmState& state, const Machine& machine, Address line) {
  SectoredCache& cache = state.l2[machine.home_slice(line)];
  return cache.access(cache.set_for(machine.index_in_slice(line)), line).line;
}

void warm_step(WarmState& state, const Machine& machine, Payload payload) {
  while (const std::optional<Access> access = payload.take_access()) {
    if (access->space() != Space::global) continue;
    Address last = UINT64_MAX;
    for_each_bit(access->lanes(), [&](int lane) {
      const Address line = access->address(lane) / kLineBytes;
      if (std::exchange(last, line) != line) line_at_home(state, machine, line).present = kWholeLine;
    });
  }
  while (payload.take<MbarrierEvent>() || payload.take<BulkTransfer>()) {
  }
  while (const std::optional<BulkRows> rows = payload.take<BulkRows>()) {
    for (uint32_t row = 0; row < rows->rows; ++row)
      warm(state, machine, {rows->first + row * rows->stride, rows->row_bytes});
  }
}

}  // namespace

WarmState cold_state(const Machine& machine) {
  WarmState state = {.translations = std::vector<Translations>(machine.gpcs)};
  for (int slice = 0; slice < machine.slices; ++slice)
    state.l2.emplace_back(bytes_in(machine.gpu.l2.size / machine.slices), machine.gpu.l2.ways, machine.l2_replacement);
  return state;
}

void flush(WarmState& state) {
  for (SectoredCache& cache : state.l2) cache.clear();
  for (Translations& translations : state.translations) translations.clear();
}

void warm(WarmState& state, const Machine& machine, AddressRange range) {
  const Address first = range.end() - std::min(range.bytes, bytes_in(machine.gpu.l2.size));
  for (Address line = first / kLineBytes; line * kLineBytes < range.end(); ++line)
    line_at_home(state, machine, line).present = kWholeLine;
}

void warm(WarmState& state, const Machine& machine, const TraceFile& trace) {
  const LaunchShape& shape = trace.info().header.shape;
  BlockReader block;
  for (uint64_t index = 0; index < shape.grid.count(); ++index) {
    block.open(trace, index);
    for (uint32_t number = 0; number < shape.warps_per_block(); ++number) {
      for (WarpReader warp(block, number); warp.advance();) warm_step(state, machine, warp.take().payload);
    }
  }
}

void plant_dirty_lines(WarmState& state, const Machine& machine, double mebibytes) {
  const Address lines = bytes_in(std::min<double>(mebibytes, machine.gpu.l2.size)) / kLineBytes;
  for (Address number = kFirstUnbackedLine; number < kFirstUnbackedLine + lines; ++number) {
    SectoredCache::Line& line = line_at_home(state, machine, number);
    line.present = line.dirty = kWholeLine;
  }
}

}  // namespace warpglass
