#include "model/memory/sectored_cache.h"

#include <cstring>
#include <utility>

namespace warpglass {
namespace {

using FourWords = uint32_t __attribute__((vector_size(16)));

// Never 0, which marks an empty way.
uint32_t short_tag(LineAddress line) {
  return static_cast<uint32_t>(number_of(line) ^ number_of(line) >> 29) | 1U << 31;
}

}  // namespace

SectoredCache::SectoredCache(uint64_t bytes, uint32_t ways, Replacement replacement)
    : ways_(ways),
      padded_ways_(round_up(ways, 4U)),
      sets_(std::max<uint64_t>(1, bytes / kLineBytes / ways)),
      set_bytes_((kHeaderWords + 2 * padded_ways_) * sizeof(uint32_t) + ways * sizeof(Line)),
      replacement_(replacement),
      storage_(sets_ * set_bytes_) {}

int SectoredCache::way_of(uint32_t* words, LineAddress line) const {
  if (words[1] != generation_) {
    std::memset(words, 0, set_bytes_);
    words[1] = generation_;
  }
  const uint32_t tag = short_tag(line);
  const uint32_t* const tags = words + kHeaderWords;
  FourWords found = {};
  FourWords numbers = {1, 2, 3, 4};
  for (uint32_t way = 0; way < padded_ways_; way += 4, numbers += 4) {
    FourWords four;
    std::memcpy(&four, tags + way, sizeof four);
    found += (four == tag) & numbers;
  }
  const uint32_t only = found[0] + found[1] + found[2] + found[3] - 1;
  if (only == UINT32_MAX) return -1;
  const Line* const lines = lines_of(words);
  if (only < ways_ && tags[only] == tag && lines[only].number == line) return static_cast<int>(only);
  // Two lines share a short tag.
  for (uint32_t way = 0; way < ways_; ++way) {
    if (tags[way] == tag && lines[way].number == line) return static_cast<int>(way);
  }
  return -1;
}

SectoredCache::Line* SectoredCache::find_number(uint32_t set, uint64_t number) {
  uint32_t* const words = words_of(set);
  const int way = way_of(words, LineAddress(number));
  return way >= 0 ? lines_of(words) + way : nullptr;
}

SectoredCache::Line* SectoredCache::excess_dirty(uint32_t set, uint32_t most) {
  uint32_t* const words = words_of(set);
  const uint32_t* const ranks = words + kHeaderWords + padded_ways_;
  Line* const lines = lines_of(words);
  uint32_t dirty = 0;
  uint64_t lowest = UINT64_MAX;
  for (uint32_t way = 0; way < ways_; ++way) {
    dirty += lines[way].dirty != 0 ? 1 : 0;
    lowest = std::min(lowest, lines[way].dirty != 0 ? uint64_t{ranks[way]} << 32 | way : UINT64_MAX);
  }
  return dirty > most ? lines + static_cast<uint32_t>(lowest) : nullptr;
}

inline SectoredCache::Lookup SectoredCache::fill_way(uint32_t* words, uint32_t way, LineAddress line, uint32_t clock) {
  Line& place = lines_of(words)[way];
  words[kHeaderWords + padded_ways_ + way] = replacement_.rank_on_fill(clock);
  words[kHeaderWords + way] = short_tag(line);
  return {place, std::exchange(place, {line, kNoMiss})};
}

SectoredCache::Lookup SectoredCache::access_number(uint32_t set, uint64_t number) {
  uint32_t* const words = words_of(set);
  uint32_t* const ranks = words + kHeaderWords + padded_ways_;
  const int way = way_of(words, LineAddress(number));
  const uint32_t clock = ++words[0];
  if (way >= 0) {
    ranks[way] = replacement_.rank_on_hit(clock, ranks[way]);
    return {lines_of(words)[way], {}};
  }

  uint64_t lowest = UINT64_MAX;
  for (uint32_t other = 0; other < ways_; ++other) lowest = std::min(lowest, uint64_t{ranks[other]} << 32 | other);
  return fill_way(words, static_cast<uint32_t>(lowest), LineAddress(number), clock);
}

SectoredCache::Lookup SectoredCache::replace(uint32_t set, uint32_t way, LineAddress line) {
  uint32_t* const words = words_of(set);
  return fill_way(words, way, line, ++words[0]);
}

uint32_t SectoredCache::free_way(uint32_t set) {
  const uint32_t* const ranks = words_of(set) + kHeaderWords + padded_ways_;
  return std::find(ranks, ranks + ways_, 0U) - ranks;
}

void SectoredCache::demote(uint32_t set, const Line& line) {
  uint32_t* const words = words_of(set);
  words[kHeaderWords + padded_ways_ + (&line - lines_of(words))] = 0;
}

void SectoredCache::settle(bool whole_lines) {
  for (uint32_t set = 0; set < sets_; ++set) {
    for (Line& line : std::span(lines_of(words_of(set)), ways_)) {
      line.pending = 0;
      if (whole_lines && line.present != 0) line.present = kWholeLine;
    }
  }
}

void SectoredCache::clear() { ++generation_; }

}  // namespace warpglass
