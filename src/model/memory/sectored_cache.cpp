#include "model/memory/sectored_cache.h"

#include <nmmintrin.h>

#include <cstring>
#include <utility>

namespace warpglass {
namespace {

constexpr uint32_t kWaysAtOnce = 64;

// Never 0, which marks an empty way.
uint16_t short_tag(LineAddress line) { return number_of(line) * 0xd6e8feb86659fd93 >> 48 | 1; }

__m128i vector_at(const void* address) { return _mm_loadu_si128(static_cast<const __m128i*>(address)); }

}  // namespace

SectoredCache::SectoredCache(uint64_t bytes, uint32_t ways, Replacement replacement)
    : ways_(ways),
      sets_(std::max<uint64_t>(1, bytes / kLineBytes / ways)),
      clock_offset_(round_up(ways, 4U) * sizeof(uint16_t)),
      header_bytes_(round_up<uint32_t>(clock_offset_ + sizeof(Clock) + round_up(ways, 4U) * sizeof(uint32_t), 32)),
      set_bytes_(header_bytes_ + ways * sizeof(Line)),
      replacement_(replacement),
      storage_(sets_ * set_bytes_) {}

// A bit for each of 64 ways, from `first` on.
[[gnu::always_inline]] inline uint64_t SectoredCache::ways_tagged_like(uint32_t set, LineAddress line, uint32_t first) {
  const __m128i tag = _mm_set1_epi16(static_cast<int16_t>(short_tag(line)));
  const uint16_t* const tags = tags_of(set) + first;
  const uint32_t count = std::min(ways_ - first, kWaysAtOnce);
  uint64_t ways = 0;
  for (uint32_t way = 0; way < count; way += 16) {
    const __m128i equal =
        _mm_packs_epi16(_mm_cmpeq_epi16(vector_at(tags + way), tag), _mm_cmpeq_epi16(vector_at(tags + way + 8), tag));
    ways |= static_cast<uint64_t>(_mm_movemask_epi8(equal)) << way;
  }
  return ways & UINT64_MAX >> (kWaysAtOnce - count);
}

// The first of them, if several are.
[[gnu::always_inline]] inline uint32_t SectoredCache::lowest_ranked(uint32_t set) {
  const uint32_t* const ranks = ranks_of(set);
  if (ways_ % 4 != 0 || ways_ > kWaysAtOnce) [[unlikely]]
    return std::min_element(ranks, ranks + ways_) - ranks;
  __m128i lowest = vector_at(ranks);
  for (uint32_t way = 4; way < ways_; way += 4) lowest = _mm_min_epu32(lowest, vector_at(ranks + way));
  lowest = _mm_min_epu32(lowest, _mm_shuffle_epi32(lowest, _MM_SHUFFLE(1, 0, 3, 2)));
  lowest = _mm_min_epu32(lowest, _mm_shuffle_epi32(lowest, _MM_SHUFFLE(2, 3, 0, 1)));
  uint64_t ways = 0;
  for (uint32_t way = 0; way < ways_; way += 4)
    ways |= static_cast<uint64_t>(_mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(vector_at(ranks + way), lowest))))
            << way;
  return std::countr_zero(ways);
}

[[gnu::noinline]] void SectoredCache::empty_set(uint32_t set) {
  std::memset(header_of(set), 0, set_bytes_);
  clock_of(set).generation = generation_;
}

[[gnu::always_inline]] inline int SectoredCache::way_of(uint32_t set, LineAddress line) {
  if (clock_of(set).generation != generation_) [[unlikely]]
    empty_set(set);
  for (uint32_t first = 0; first < ways_; first += kWaysAtOnce) {
    for (uint64_t ways = ways_tagged_like(set, line, first); ways != 0; ways &= ways - 1) {
      if (const uint32_t way = first + std::countr_zero(ways); lines_of(set)[way].number == line) [[likely]]
        return static_cast<int>(way);
    }
  }
  return -1;
}

const SectoredCache::Line& SectoredCache::likely_place(uint32_t set, LineAddress line) {
  const uint64_t tagged = ways_tagged_like(set, line, 0);
  const uint64_t victim = uint64_t{1} << lowest_ranked(set) % kWaysAtOnce;
  return lines_of(set)[std::countr_zero(tagged | (victim & -uint64_t{tagged == 0}))];
}

SectoredCache::Line* SectoredCache::find_number(uint32_t set, uint64_t number) {
  const int way = way_of(set, LineAddress(number));
  return way >= 0 ? lines_of(set) + way : nullptr;
}

SectoredCache::Line* SectoredCache::excess_dirty(uint32_t set, uint32_t most) {
  const uint32_t* const ranks = ranks_of(set);
  Line* const lines = lines_of(set);
  uint32_t dirty = 0;
  uint64_t lowest = UINT64_MAX;
  for (uint32_t way = 0; way < ways_; ++way) {
    const uint64_t if_clean = -uint64_t{lines[way].dirty == 0};
    dirty += 1 + if_clean;
    lowest = std::min(lowest, uint64_t{ranks[way]} << 32 | way | if_clean);
  }
  return dirty > most ? lines + static_cast<uint32_t>(lowest) : nullptr;
}

SectoredCache::Lookup SectoredCache::replace(uint32_t set, uint32_t way, LineAddress line) {
  Line& place = lines_of(set)[way];
  tags_of(set)[way] = short_tag(line);
  uint32_t& rank = ranks_of(set)[way];
  rank = replacement_.rank_on_fill(++clock_of(set).accesses);
  return {place, std::exchange(place, {line, kNoMiss})};
}

SectoredCache::Lookup SectoredCache::access_number(uint32_t set, uint64_t number) {
  const int way = way_of(set, LineAddress(number));
  if (way < 0) return replace(set, lowest_ranked(set), LineAddress(number));
  Line& line = lines_of(set)[way];
  uint32_t& rank = ranks_of(set)[way];
  rank = replacement_.rank_on_hit(++clock_of(set).accesses, rank);
  return {line, {}};
}

uint32_t SectoredCache::free_way(uint32_t set) {
  const uint32_t* const ranks = ranks_of(set);
  return std::find(ranks, ranks + ways_, 0U) - ranks;
}

void SectoredCache::demote(uint32_t set, const Line& line) { ranks_of(set)[way_holding(set, line)] = 0; }

void SectoredCache::settle(bool whole_lines) {
  for (uint32_t set = 0; set < sets_; ++set) {
    for (Line& line : std::span(lines_of(set), ways_)) {
      line.pending = 0;
      if (whole_lines && line.present != 0) line.present = kWholeLine;
    }
  }
}

void SectoredCache::clear() { ++generation_; }

}  // namespace warpglass
