#pragma once

#include "model/memory/sectored_cache.h"
#include "model/sm/issue/pipes.h"
#include "model/sm/load_store/coalescing.h"
#include "model/sm/load_store/ordered_results.h"

namespace warpglass {

// The sectored, write-through L1 and its queue toward L2. Requests leave in order, each when its kind has a credit;
// once too many wait, global accesses stop issuing.
class L1Cache {
 public:
  L1Cache(SmContext& context, WarpSet& warps, OrderedResults& results, SubCorePipes& pipes, uint32_t carveout_bytes);

  struct Hits {
    uint32_t all = 0;
    uint32_t pending = 0;  // of those sectors, still on their way
  };

  // `entry` is answered when the data is there. `amount` is as in the Message.
  Hits read(const LineAccess& access, uint32_t entry, Cycle time, uint16_t amount = 0);
  // Goes to L2 whatever L1 holds, and keeps nothing.
  void read_through(const LineAccess& access, MessageKind kind, uint16_t passes, uint32_t entry, Cycle time,
                    bool needs_line);
  // `amount` is as in the Message.
  void write(const LineAccess& access, MessageKind kind, uint16_t amount, WarpId id, Cycle time);
  // For a store to parts of sectors. If it does, it needs no request of its own.
  bool joins_last_store(const LineAccess& access, Cycle time);
  // Returns the sectors that hit.
  uint32_t keep_written(LineAddress line, SectorMask sectors) { return keep_sectors({line, sectors}); }
  void invalidate() { tags_.clear(); }
  // It can change only while no warp is resident.
  void set_carveout(uint32_t bytes);

  // Holds the warp for a visit to all of L2, and until its writes have landed.
  void fence(WarpId id);
  // For writes that go elsewhere, and that a fence must wait for too.
  void expect_acknowledgement(WarpId id) { ++unacknowledged_[id]; }
  void acknowledge(WarpId id);

  // These only warm the host's cache, for lookups and arrivals that are about to come.
  void prefetch_sets(std::span<const LineAccess> lines) const;
  void prefetch_members() const { prefetch_on_host(this, &unacknowledged_); }
  // Arrivals take two steps.
  void prefetch_misses(std::span<const Message> arrivals) const;
  void prefetch_waiters(std::span<const Message> arrivals) const;

  void receive_data(const Message& data);
  void write_done(const Message& done);
  void send_waiting();
  void timer_ran_out();

  bool is_backed_up() const { return backed_up_; }

  void trim() {
    waiting_.trim();
    mshrs_.trim();
  }
  void keep(StateArchive& archive);

 private:
  struct OpenStore {
    LineAddress line = {};
    Cycle open_until = 0;
    SectorMask sectors = 0;
  };

  uint32_t set_of(LineAddress line) const { return tags_.set_for(number_of(line)); }
  Hits read_line(SectoredCache::Line& line, const LineAccess& access, uint32_t entry, Cycle time, uint16_t amount);
  uint32_t keep_sectors(const LineAccess& access);
  template <class Use>
  auto use_by_policies(const LineAccess& access, bool is_store, Cycle time, const Use& use);
  void prefetch(LineAddress line, SectorMask sectors, Cycle time);
  void request(Message message);
  bool can_send(const Message& message) const;
  void send(const Message& message);

  SmContext& context_;
  WarpSet& warps_;
  OrderedResults& results_;
  SubCorePipes& pipes_;
  const Cycle fill_latency_;
  const Ticks copy_sector_time_, miss_fill_time_;
  const Cycle port_backlog_;
  const uint32_t most_waiting_;
  uint32_t carveout_bytes_;
  SectoredCache tags_;
  MshrTable<uint32_t> mshrs_;
  Queue<Message> waiting_;
  int free_mshrs_;
  int free_lines_;
  OpenStore last_store_;
  Port fences_;
  int write_credits_;
  bool backed_up_ = false;
  bool timer_set_ = false;
  std::array<uint32_t, kWarpSlots> unacknowledged_ = {};
  std::array<Cycle, kWarpSlots> fence_ends_at_ = {};  // 0 unless the warp is at a fence
};

}  // namespace warpglass
