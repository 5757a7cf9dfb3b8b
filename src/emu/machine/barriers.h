// The kinds of barrier at which warps meet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace warpglass::emu {

class Warp;

// Something that happens again and again, and the virtual time at which it last did.
struct Signal {
  uint32_t count = 0;
  uint64_t time = 0;
};

// BAR.
struct BlockBarrier {
  enum class Reduction : uint8_t { none, count, all, any };

  Signal released;
  uint64_t arrived = 0;  // a bit for each warp
  uint32_t arrived_threads = 0;
  uint32_t expected_threads = 0;  // 0: every live warp
  uint64_t latest = 0;
  Reduction reduction = Reduction::none;
  uint32_t ayes = 0;
  uint32_t noes = 0;

  void release_if_complete(std::span<Warp> warps, uint32_t live_warps);
};

// Its count is how often the slowest live warp has arrived.
class CountingBarrier {
 public:
  enum Kind : uint8_t { cluster, warpgroup, wgmma };
  static constexpr int kKinds = 3;

  void reset(std::span<Warp> warps, Kind kind);
  // True for the warp that was the last.
  bool arrive(Warp& warp);
  void leave(const Warp& warp);
  const Signal& passed() const { return passed_; }

 private:
  bool count_one_less();

  std::span<Warp> warps_;
  Kind kind_ = cluster;
  uint32_t missing_ = 0;
  uint64_t latest_ = 0;
  Signal passed_;
};

// Hardware keeps a live mbarrier apart from shared memory, and so do we.
struct Mbarrier {
  uint32_t address = 0;  // in the cluster
  bool live = false;
  bool announced = false;  // the trace has its initialisation
  bool phase = false;
  int32_t expected = 0;
  int32_t dropped = 0;     // arrivals that later phases do without
  int32_t unreported = 0;  // those of them that the trace has yet to make up for in this phase
  int32_t pending = 0;
  int32_t bytes = 0;
  uint64_t latest = 0;
  Signal ended;  // phases, since the block began

  void set_word(uint64_t word);
  uint64_t word() const;
  void update(int32_t added_bytes, uint32_t arrivals, uint64_t time);
};

}  // namespace warpglass::emu
