#pragma once

#include <memory>

#include "base/buffer.h"
#include "model/engine/message.h"
#include "model/engine/pool.h"
#include "model/policy.h"

namespace warpglass {

class CachePolicies;

inline constexpr MessageTag kNoMiss = MessageTag(kNoItem);

// The tags of a set-associative cache of four-sector lines. It knows no time.
class SectoredCache {
 public:
  struct Line {
    LineAddress number;
    MessageTag fill;     // the latest request for its pending sectors
    SectorMask present;  // here or on the way
    SectorMask pending;  // on the way
    SectorMask dirty;
    uint8_t copies;  // of L2: a bit for each other partition that may hold the line
  };

  struct Lookup {
    Line& line;
    Line evicted;
  };

  SectoredCache(uint64_t bytes, uint32_t ways, Replacement replacement);

  // `index` numbers the lines that can come here densely, so that a range of them fills the sets evenly.
  uint32_t set_for(uint64_t index) const {
    const uint64_t round = index / sets_;
    const uint32_t set = index - round * sets_ + ((round * 0x9e3779b97f4a7c15 >> 32) * sets_ >> 32);
    return set < sets_ ? set : set - sets_;
  }

  // These only warm the host's cache: for any access to the set, or in two steps, for its tags and then one line.
  void prefetch(uint32_t set) const {
    const char* const header = storage_.data() + set * set_bytes_;
    prefetch_on_host(header, header + set_bytes_);
  }
  void prefetch_tags(uint32_t set) const {
    const char* const header = storage_.data() + set * set_bytes_;
    prefetch_on_host<true>(header);
    prefetch_on_host<true>(header + header_bytes_ - 1);
  }
  // Where an access now would most likely find or put the line.
  const Line& likely_place(uint32_t set, LineAddress line);

  // Uses the line; if it is absent, it takes another's place with no sectors.
  Lookup access(uint32_t set, LineAddress line) { return access_number(set, number_of(line)); }
  // Null if it is absent. This does not count as a use.
  Line* find(uint32_t set, LineAddress line) { return find_number(set, number_of(line)); }
  // The lowest-ranked dirty line, if the set has more than `most` of them.
  Line* excess_dirty(uint32_t set, uint32_t most);
  // Makes the line the next to leave its set.
  void demote(uint32_t set, const Line& line);
  // Drops every line.
  void clear();
  // For a copy that goes on without the requests under way: their sectors count as here. So do a line's other sectors,
  // with `whole_lines`.
  void settle(bool whole_lines);

  uint32_t sets() const { return sets_; }
  uint32_t ways() const { return ways_; }
  // Null unless a policy object replaces or prefetches its lines.
  CachePolicies* policies() const { return policies_.own.get(); }
  // For those, after find() in the same set. A free way is empty or demoted; if there is none, it gives ways().
  uint32_t free_way(uint32_t set);
  uint32_t way_holding(uint32_t set, const Line& line) { return &line - lines_of(set); }

  void keep(StateArchive& archive);

 private:
  friend CachePolicies;

  // A copy has policies of its own, in the same state.
  struct OwnedPolicies {
    OwnedPolicies();
    OwnedPolicies(const OwnedPolicies& other);
    OwnedPolicies(OwnedPolicies&&) noexcept;
    OwnedPolicies& operator=(const OwnedPolicies& other);
    OwnedPolicies& operator=(OwnedPolicies&&) noexcept;
    ~OwnedPolicies();

    std::unique_ptr<CachePolicies> own;
  };

  Lookup access_number(uint32_t set, uint64_t number);
  Line* find_number(uint32_t set, uint64_t number);
  Lookup replace(uint32_t set, uint32_t way, LineAddress line);
  int way_of(uint32_t set, LineAddress line);
  uint64_t ways_tagged_like(uint32_t set, LineAddress line, uint32_t first);
  uint32_t lowest_ranked(uint32_t set);
  void empty_set(uint32_t set);

  struct Clock {
    uint32_t accesses;
    uint32_t generation;
  };

  // A set is a header of short tags, a clock and ranks, and then its lines. A lookup reads only the line that it uses.
  char* header_of(uint32_t set) { return storage_.data() + set * set_bytes_; }
  uint16_t* tags_of(uint32_t set) { return reinterpret_cast<uint16_t*>(header_of(set)); }
  Clock& clock_of(uint32_t set) { return *reinterpret_cast<Clock*>(header_of(set) + clock_offset_); }
  uint32_t* ranks_of(uint32_t set) { return reinterpret_cast<uint32_t*>(&clock_of(set) + 1); }
  Line* lines_of(uint32_t set) { return reinterpret_cast<Line*>(header_of(set) + header_bytes_); }

  uint32_t ways_;
  uint32_t sets_;
  uint32_t clock_offset_;
  uint32_t header_bytes_;
  size_t set_bytes_;
  Replacement replacement_;
  Buffer storage_;
  uint32_t generation_ = 0;
  OwnedPolicies policies_;
};

// A cache's miss status holding registers (MSHRs): the misses that are on their way, each with those who wait for it.
template <class Waiter>
class MshrTable {
 public:
  // None lies across two lines of the host's cache.
  struct alignas(sizeof(Waiter) <= sizeof(uint32_t) ? kHostLineBytes / 2 : kHostLineBytes) Miss {
    SectoredCache::Line* line;  // null if the data will not be kept
    LineAddress number;
    SectorMask sectors;
    bool is_awaited = false;
    uint32_t second_waiter = kNoItem;
    uint32_t last_waiter = kNoItem;
    Waiter first = {};
  };

  // Returns the tag for the request.
  MessageTag open(SectoredCache::Line* line, LineAddress number, SectorMask sectors) {
    const auto tag = MessageTag(misses_.add({line, number, sectors}));
    if (line != nullptr) {
      line->present |= sectors;
      line->pending |= sectors;
      line->fill = tag;
    }
    return tag;
  }

  void wait(MessageTag tag, const Waiter& waiter) {
    Miss& miss = misses_[number_of(tag)];
    if (!miss.is_awaited) {
      miss.is_awaited = true;
      miss.first = waiter;
      return;
    }
    const uint32_t node = waiters_.add({waiter, kNoItem});
    (miss.second_waiter == kNoItem ? miss.second_waiter : waiters_[miss.last_waiter].next) = node;
    miss.last_waiter = node;
  }

  void trim() {
    misses_.trim();
    waiters_.trim();
  }

  // The cache is gone, so what still arrives is not kept.
  void forget_lines() {
    for (Miss& miss : misses_.records()) miss.line = nullptr;
  }

  // Two steps toward having what close() reads in the host's cache. The second gives the first waiter.
  void prefetch(MessageTag tag) const { misses_.prefetch(number_of(tag)); }
  const Waiter& prefetch_line(MessageTag tag) const {
    const Miss& miss = misses_[number_of(tag)];
    prefetch_on_host<true>(miss.line);
    waiters_.prefetch(miss.second_waiter == kNoItem ? 0 : miss.second_waiter);
    waiters_.prefetch(miss.last_waiter == kNoItem ? 0 : miss.last_waiter);
    return miss.first;
  }

  void prefetch_free() const { misses_.prefetch_free(); }

  // A line's sectors all count as arrived with its latest request. serve(waiter) may open other misses.
  template <class Serve>
  void close(MessageTag tag, Serve&& serve) {
    const Miss miss = misses_.remove(number_of(tag));
    if (miss.line != nullptr && miss.line->number == miss.number)
      miss.line->pending &= miss.line->fill == tag ? 0 : ~miss.sectors;
    if (miss.is_awaited) serve(miss.first);
    for (uint32_t id = miss.second_waiter; id != kNoItem;) {
      const Node node = waiters_.remove(id);
      serve(node.waiter);
      id = node.next;
    }
  }

 private:
  struct Node {
    Waiter waiter;
    uint32_t next;
  };

  Pool<Miss> misses_;
  Pool<Node> waiters_;
};

template <class Waiter>
using MissTable = MshrTable<Waiter>;  // its name in version 0.1

}  // namespace warpglass
