// The places where a policy plugs into the model. Derive from one of these classes, inherit its constructor, and call
// register_policy. The comment above each names the parameter that chooses it, and the unit that owns an object.
#pragma once

#include <span>

#include "plugin/declarations.h"
#include "plugin/events.h"

namespace warpglass::policy {

// sm.warp_scheduler; each SM.
class WarpScheduler : public Policy {
 public:
  static constexpr Kind kKind = Kind::warp_scheduler;
  using Policy::Policy;

  // `ready` are those of one sub-core whose pipe is free, oldest warp first; there is at least one. Returns a position
  // among them, or nothing to leave the cycle unused.
  virtual std::optional<size_t> pick(std::span<const Instruction> ready, uint64_t cycle) = 0;

  virtual void warp_started(const Warp& /*warp*/, uint64_t /*cycle*/) {}
  virtual void warp_ended(const Warp& /*warp*/, uint64_t /*cycle*/) {}
  virtual void l1_accessed(const Access& /*access*/) {}
};

// launch.block_placement; the chip's block scheduler.
class BlockPlacement : public Policy {
 public:
  static constexpr Kind kKind = Kind::block_placement;
  using Policy::Policy;

  struct Placement {
    uint64_t cluster;
    uint32_t sm;  // of its first block; the others go to the emptiest SMs of that GPC
  };

  // Asked while an SM has room; `sms` are those, emptiest first. `next` is the lowest cluster that has no place yet.
  // Returns any such cluster and one of `sms`, or nothing to wait until a block ends.
  virtual std::optional<Placement> place(const Launch& launch, uint64_t next, std::span<const SmWithRoom> sms,
                                         uint64_t cycle) = 0;

  virtual void launch_began(const Launch& /*launch*/) {}
  virtual void cluster_ended(const Launch& /*launch*/, Placement /*placement*/, uint64_t /*cycle*/) {}
};

// l1.replacement and l2.replacement; each SM and each slice.
class Replacement : public Policy {
 public:
  static constexpr Kind kKind = Kind::replacement;
  using Policy::Policy;

  // The line was there, though perhaps without the sectors.
  virtual void reused(const Access& access, uint32_t set, uint32_t way) = 0;
  // The line in the way that it returns is evicted. It is not asked while the set has an empty way, or a line that only
  // a copy engine has used.
  virtual uint32_t victim(const Access& access, uint32_t set) = 0;
  virtual void inserted(const Access& access, uint32_t set, uint32_t way) = 0;

  // Asked first, for a load whose line is absent. If true, the cache keeps nothing of it.
  virtual bool bypasses(const Access& /*access*/, uint32_t /*set*/) { return false; }
};

// l1.prefetcher and l2.prefetcher; each SM and each slice.
class Prefetcher : public Policy {
 public:
  static constexpr Kind kKind = Kind::prefetcher;
  using Policy::Policy;

  class Requests {
   public:
    // It is dropped if the sectors are there, or if the cache can open no more misses.
    virtual void prefetch(Line line, Sectors sectors = kAllSectors) = 0;

   protected:
    ~Requests() = default;
  };

  // Told of each access of a warp. A slice sees only its own lines, but may ask for any.
  virtual void accessed(const Access& access, Requests& requests) = 0;
};

// l2.hash; one for the chip. An address must always lead to the same place, so it has no counters and never changes.
class AddressHash : public Policy {
 public:
  static constexpr Kind kKind = Kind::address_hash;
  using Policy::Policy;

  enum class Target : uint8_t { partition, slice, channel };

  // Which of `count` targets holds the index-th piece of memory. The pieces have l2.partition_interleave bytes,
  // l2.interleave bytes (twice that with l2.paired_pieces) and dram.row_bytes; those of slices are numbered within
  // their home partition.
  virtual uint32_t spread(Target target, uint64_t index, uint32_t count) const = 0;
};

// dram.scheduler; each channel.
class DramScheduler : public Policy {
 public:
  static constexpr Kind kKind = Kind::dram_scheduler;
  using Policy::Policy;

  // `waiting` are the oldest dram.queue reads, or writes if those have the bus, oldest first. Returns a position.
  virtual size_t pick(std::span<const DramRequest> waiting, uint64_t cycle) = 0;
};

// dram.page_policy; each channel.
class PagePolicy : public Policy {
 public:
  static constexpr Kind kKind = Kind::page_policy;
  using Policy::Policy;

  // After each request. A row that stays open is precharged only once a request for another has arrived.
  virtual bool closes_row(const DramRequest& served, std::span<const DramRequest> waiting, uint64_t cycle) = 0;
};

// chip.governor; the chip. The drop under tensor load comes on top of its choice.
class Governor : public Policy {
 public:
  static constexpr Kind kKind = Kind::governor;
  using Policy::Policy;

  // The SM clock in MHz, until it is asked again. The device starts at site().sm_mhz.
  virtual double clock(const Load& load) = 0;

  virtual double interval_ns() const { return 10000; }
  virtual double lowest_mhz() const { return site().sm_mhz / 2; }
};

// chip.observer; each SM, slice and channel. It changes no result but its own counters.
class Observer : public Policy {
 public:
  static constexpr Kind kKind = Kind::observer;
  using Policy::Policy;

  virtual void issued(const Instruction& /*instruction*/, uint64_t /*cycle*/) {}
  // In L1 or L2, as site().unit says.
  virtual void accessed(const Access& /*access*/) {}
  virtual void served(const DramRequest& /*request*/, uint64_t /*cycle*/) {}
};

}  // namespace warpglass::policy
