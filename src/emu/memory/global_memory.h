// Device memory: a snapshot's regions, and what is kept beside them so that a run can be judged and undone.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "emu/emulator.h"

namespace warpglass::emu {

struct AtomicOperator;
class OperandSample;

// Told of each store: its range, the index of its instruction, and its operator if it is an atomic.
using StoreObserver = std::function<void(Address, uint64_t bytes, uint32_t instruction, const AtomicOperator*)>;

// Memory that is given content only where a performed access needs it. Called on any thread, by one at a time.
struct LazyMemory {
  std::function<std::optional<AddressRange>(Address)> allocation_at;
  // Without it, the launch fails if it loads what it has not stored.
  std::function<void(Address, std::span<char>)> read;
};

// Memory that outlives the launch, and is changed in place. Called as LazyMemory is.
struct MappedRange : AddressRange {
  char* content = nullptr;
};
using LiveMemory = std::function<std::optional<MappedRange>(Address)>;

struct Segment : AddressRange {
  static constexpr uint64_t kChunkBytes = 1 << 16;

  bool holds(Address first, uint64_t length) const { return first - address < bytes && length <= end() - first; }

  char* content = nullptr;
  Buffer stored_chunks;  // a flag for each
  Buffer originals;      // of those chunks
  Buffer poisons;        // by sector
  Buffer slices;         // by sector, the slices that last stored and loaded there
  bool poisoned = false;
  Buffer filled_chunks;    // empty if all the content is there
  bool is_filled = false;  // it has all come since
  // Of lazy memory: by sector, a bit for each word that was loaded; if there is nothing to read, that was stored.
  Buffer used_words;

  bool is_lazy() const { return used_words.size() != 0; }
};

// What accesses must keep track of.
struct Bookkeeping {
  bool undoes = false;
  bool tracks_poison = false;
  bool detects_races = false;
  bool locks_atomics = false;
  const StoreObserver* observer = nullptr;
};

class GlobalMemory {
 public:
  GlobalMemory(std::vector<Region>& regions, const MemorySource& source, const LazyMemory* lazy = nullptr,
               const LiveMemory* live = nullptr, RegionReader read_regions = {},
               std::function<void()> finish_reading = {});

  // Adds memory that is no part of the snapshot.
  void add_private(Address address, std::string_view content);
  // Undoes the run before, if there was one.
  void begin_run(const Bookkeeping& bookkeeping);
  // Numbers the slices that are about to run side by side, and gives the first.
  uint32_t begin_round(uint32_t slices) {
    round_ = next_slice_;
    next_slice_ += slices + 1;
    return round_ + 1;
  }

  // Throws KernelError for a stray address.
  Segment& find(Address address);
  void note_load(Segment& segment, Address address, uint64_t bytes, uint32_t slice) const;
  // A store with a poison is not performed.
  void note_store(Segment& segment, Address address, uint64_t bytes, uint32_t slice, uint8_t poison);

  // Comes before those two, for a performed access to a segment that has `filled_chunks`.
  void fill(Segment& segment, Address address, uint64_t bytes, bool loads);
  // The lazy memory that any run loaded: runs of sectors, without the unused words at their ends.
  std::vector<AddressRange> loaded() const;
  // What lazy memory now holds in ranges that were stored to.
  std::vector<Region> copy_of(const std::vector<AddressRange>& ranges) const;

  // Of this run.
  OperandSample& operand_sample() const { return *operand_sample_; }
  // As it was before the launch, if the run undoes. False for lazy memory, or bytes that no one segment holds.
  bool read_original(Address address, std::span<char> into) const;

  // After the last call of that.
  void finish_reading();

  const Bookkeeping& bookkeeping() const { return bookkeeping_; }
  std::mutex& atomics_mutex() { return atomics_mutex_; }

  // Moves the fetched pieces to the regions, and gives them as they were.
  std::vector<Region> finish();

 private:
  Segment& add(Region& region);
  AddressRange unclaimed_part(AddressRange allocation, Address address) const;
  Segment& add_blank(AddressRange range);
  Segment* add_lazy(Address address);
  Segment* add_live(Address address);
  Segment* add_fetched(Address address);
  void fill_regions();
  void mark_used(Segment& segment, Address address, uint64_t bytes, bool loads) const;
  void prepare(Segment& segment) const;
  void keep_original(Segment& segment, uint64_t chunk);

  std::vector<Region>& regions_;
  const MemorySource& source_;
  const LazyMemory* lazy_;
  const LiveMemory* live_;
  const RegionReader read_regions_;
  std::function<void()> finish_reading_;
  Bookkeeping bookkeeping_;
  std::shared_ptr<OperandSample> operand_sample_;
  std::map<Address, Segment> segments_;  // by their end
  std::deque<Region> private_;
  std::deque<Region> fetched_;
  std::mutex mutex_;
  std::array<std::mutex, 64> chunk_mutexes_;  // for filling regions
  std::mutex atomics_mutex_;
  uint32_t round_ = 0;  // also stands for "several slices of this round"
  uint32_t next_slice_ = 1;
};

}  // namespace warpglass::emu
