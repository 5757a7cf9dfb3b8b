#pragma once

#include <optional>

#include "model/engine/unit.h"
#include "model/machine.h"
#include "model/memory/sectored_cache.h"

namespace warpglass {

// A GPC's TLB: the regions that it has touched, with the time from which each is translated. kNever stands for one that
// it has not, and that no other TLB holds either.
using Tlb = std::map<uint64_t, Cycle>;
using Translations = Tlb;  // its name in version 0.1

uint64_t lines_of_a_tlb_entry(const GpuConfig& gpu);

// What the SMs of a GPC share: the crossbar ports, the L2 request coalescer (LRC), which answers several reads of a
// line with one from L2, and the cache of code and constants.
class Gpc : public Unit {
 public:
  Gpc(const Machine& machine, int index, Tlb& translations);

  Cycle run(std::span<const Message> arrivals, Cycle end) override;
  void add_counters(Cycle now, Counters& total) const override;

  void trim() override {
    held_.trim();
    for (Cpc& cpc : cpcs_) cpc.held.trim();
    readers_.trim();
  }
  void keep(StateArchive& archive) override;

 private:
  // One SM's read or atomic. The first of a chain has gone to L2.
  struct alignas(32) Reader {
    LineAddress line;
    MessageTag tag;
    uint32_t next;
    UnitId sm;
    MessageKind reply;
    SectorMask sectors;
    uint8_t chain_length;
    uint16_t slice = 0;
    NodeId node = 0;
    uint32_t asked_at = 0;  // the low bits of the time
  };

  struct LrcEntry {
    uint32_t reader = kNoItem;
    uint32_t short_line = 0;
  };

  // Each has the same credits, so the SMs of a small one get more of a saturated L2.
  struct Cpc {
    int credits;
    Queue<Message> held = {};
  };

  Cpc& cpc_of(UnitId sm) { return cpcs_[machine_.sm_places[sm].cpc]; }
  void prefetch_for(const Message& message);
  void prefetch_merged(const Message& message);
  void handle(const Message& message);
  void hold(Queue<Message>& queue, const Message& request);
  Message release(Queue<Message>& queue, Cycle now);
  void read(const Message& request);
  void fetch(const Message& request);
  SectoredCache::Line& fetch_line(LineAddress number, Cycle now);
  bool can_join(const Reader& first, const Message& request) const;
  // Returns the slice.
  int to_l2(Message request, Ticks port_time);
  Cycle translate(LineAddress line, Cycle now);
  void answer(const Message& data);
  LrcEntry& lrc_slot(LineAddress line) {
    return lrc_entries_[(number_of(line) * 0x9e3779b97f4a7c15 >> 32) * lrc_entries_.size() >> 32];
  }

  const Machine& machine_;
  const int partition_;
  const Cycle sm_latency_;
  const Cycle l2_latency_;
  const int most_merges_;
  const uint64_t region_lines_;
  Tlb& tlb_;
  // The last few lookups, by a hash of the region.
  std::array<std::pair<uint64_t, Cycle>, 8> recent_tlb_lookups_;
  Port in_;
  Port out_;
  std::vector<Cpc> cpcs_;
  int read_credits_;     // in sectors
  Queue<Message> held_;  // for lack of those
  Pool<Reader> readers_;
  std::vector<LrcEntry> lrc_entries_;
  std::vector<uint16_t> slice_queues_;  // in cycles, as each slice last reported
  SectoredCache code_cache_;
  MshrTable<Message> code_mshrs_;
  std::optional<Message> requester_;  // of the request that comes next
};

}  // namespace warpglass
