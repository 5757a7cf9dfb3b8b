#include "trace/pattern_hash.h"

#include "base/json.h"

namespace warpglass {
namespace {

class PatternHasher {
 public:
  explicit PatternHasher(const TraceInfo& info) : last_address_(info.program.instructions.size()) {
    mix(std::hash<std::string>()(dump_json(to_json(info.header.shape))));
    for (const Instruction& instruction : info.program.instructions)
      mix(std::hash<std::string>()(instruction.text), instruction.encoding[1]);
  }

  void add_warp(WarpReader warp) {
    while (warp.advance()) {
      WarpReader::Step step = warp.take();
      mix(warp.index(), uint64_t{warp.active()} << 32 | step.executing);
      while (add_event(warp.index(), step.payload)) {
      }
    }
    mix(UINT64_MAX);
  }

  uint64_t hash() const { return hash_; }

 private:
  template <class... Values>
  void mix(Values... values) {
    ((hash_ = (std::rotl(hash_, 29) ^ static_cast<uint64_t>(values)) * 0x9e3779b97f4a7c15), ...);
  }

  // An address counts by its distance from the last one of the same instruction, and the first only by its alignment.
  void mix_address(uint32_t instruction, Address address) {
    Address& last = last_address_[instruction];
    mix(last == 0 ? address % kLineBytes : address - last);
    last = address;
  }

  bool add_event(uint32_t instruction, Payload& payload) {
    if (const auto access = payload.take_access()) {
      mix(access->space(), access->lanes(), access->is_strided() ? access->layout_key() : 0);
      access->space() == Space::global ? mix_address(instruction, access->base()) : mix(access->base());
      if (!access->is_strided())
        for_each_bit(access->lanes(), [&](int lane) { mix(access->address(lane) - access->base()); });
    } else if (const auto rows = payload.take<BulkRows>()) {
      mix_address(instruction, rows->first);
      mix(rows->stride, rows->row_bytes, rows->rows);
    } else if (const auto bulk = payload.take<BulkTransfer>()) {
      mix(bulk->direction, bulk->multicast, bulk->bytes);
    } else if (const auto event = payload.take<MbarrierEvent>()) {
      mix(event->action, event->address, event->count, event->bytes);
    } else if (const auto arrival = payload.take<BarrierArrival>()) {
      mix(arrival->id, arrival->threads);
    } else if (const auto wait = payload.take<StoreWait>()) {
      mix(wait->stores);
    } else if (const auto sleep = payload.take<Sleep>()) {
      mix(sleep->nanoseconds);
    } else {
      return false;
    }
    return true;
  }

  uint64_t hash_ = 0;
  std::vector<Address> last_address_;
};

}  // namespace

uint64_t pattern_hash(const TraceFile& trace) {
  const LaunchShape& shape = trace.info().header.shape;
  PatternHasher hasher(trace.info());
  BlockReader block;
  for (uint64_t index = 0; index < shape.grid.count(); ++index) {
    block.open(trace, index);
    for (uint32_t warp = 0; warp < shape.warps_per_block(); ++warp) hasher.add_warp({block, warp});
  }
  return hasher.hash();
}

}  // namespace warpglass
