// Counts the strong stores and atomics at each global word, so that a poll can say which of them it saw.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "base/units.h"

namespace warpglass::emu {

class Warp;

// What a warp's latest patient poll asked and saw.
struct LastPoll {
  uint64_t signature = 0;
  std::vector<Address> addresses;
  uint32_t bytes = 0;
  uint64_t stores = 0;
};

class StoreLedger {
 public:
  static constexpr uint64_t kSeveralWriters = UINT64_MAX;

  explicit StoreLedger(bool kernel_polls) : counts_(kernel_polls) {}

  // `addresses` are those of the executing lanes.
  void record_waits(Warp& warp, const std::vector<Address>& addresses, uint32_t bytes);
  // A provisional store counts only at the warp's next ordered access, unless its turn of a loop is erased first.
  // Counting late can only make a wait end sooner.
  void count_stores(Warp& warp, const std::vector<Address>& addresses, bool provisional);
  uint64_t stores_at(const std::vector<Address>& addresses, uint32_t bytes) const;
  uint64_t all_stores() const { return all_stores_; }
  void note_read() { read_ = true; }

  void settle(Warp& warp);
  void settle(std::vector<Address>& words, uint64_t writer);

  bool blocks_met() const { return read_ && written_; }
  std::vector<Address> awaited_words() const { return {awaited_.begin(), awaited_.end()}; }

 private:
  struct Word {
    uint64_t stores = 0;
    uint64_t writer = 0;
  };

  bool counts_;
  uint64_t all_stores_ = 0;
  bool read_ = false;
  bool written_ = false;
  std::unordered_map<Address, Word> words_;
  std::set<Address> awaited_;
};

}  // namespace warpglass::emu
