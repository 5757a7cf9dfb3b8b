// For each word of a memory, the earlier accesses that a later one could conflict with.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "base/launch_header.h"
#include "check/happens_before.h"

namespace warpglass::check {

struct AccessRecord {
  uint32_t cluster = 0;
  uint32_t instruction = 0;
  Epoch epoch = 0;
  Agent agent = 0;
  uint16_t warp = 0;     // that issued it, in the cluster
  LaneMask active = 0;   // the lanes that were at the instruction
  uint32_t release = 0;  // see ShadowMemory::release_at
  uint8_t bytes = 0;     // of the word, as bits
  bool writes = false;
  uint8_t history_length = 0;  // in the first record of a history
};

// Names a list of records that never changes. Words that were accessed alike share one; 0 is the empty list.
using History = uint32_t;

class ShadowMemory {
 public:
  static constexpr uint32_t kWordBytes = 4;
  static constexpr uint32_t kPageWords = 1024;

  // The lanes of a word's last plain write and read.
  struct WordLanes {
    uint8_t writer, reader;
  };

  struct Page {
    std::array<History, kPageWords> histories;
    std::array<WordLanes, kPageWords> lanes;
  };

  // Beyond its budget, it forgets the pages that were touched first.
  explicit ShadowMemory(uint64_t budget_bytes) : budget_bytes_(budget_bytes) { clear(); }

  Page& page_of(Address address) {
    const uint64_t number = address / (kPageWords * kWordBytes);
    auto& [known, page] = recent_[number % recent_.size()];
    if (page == nullptr || known != number) std::tie(known, page) = std::pair(number, &find_page(number));
    return *page;
  }

  // Valid until the next add().
  std::span<const AccessRecord> records_of(History history) const {
    return {&records_[history], records_[history].history_length};
  }
  History add(std::span<const AccessRecord> records);
  History next_history() const { return records_.size(); }

  // 0 stands for none.
  const std::shared_ptr<const Release>& release_at(uint32_t index) const { return releases_[index]; }
  uint32_t add_release(std::shared_ptr<const Release> release);

  // Call between accesses: it renames the histories.
  void stay_within_budget() {
    if (bytes() > next_collection_bytes_) shrink();
  }
  bool has_forgotten() const { return has_forgotten_; }
  void forget(AddressRange range);
  void clear();

 private:
  uint64_t bytes() const;
  Page& find_page(uint64_t number);
  void shrink();
  void collect_garbage();

  uint64_t budget_bytes_;
  uint64_t next_collection_bytes_ = 0;
  bool has_forgotten_ = false;
  std::unordered_map<uint64_t, Page> pages_;
  std::deque<uint64_t> page_numbers_;  // oldest first
  std::array<std::pair<uint64_t, Page*>, 256> recent_ = {};
  std::vector<AccessRecord> records_;
  std::vector<std::shared_ptr<const Release>> releases_;
};

}  // namespace warpglass::check
